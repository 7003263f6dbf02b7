import subprocess
import sys

SCRIPT = """
import sys
from tuyere.cli import app

app(["--help"], standalone_mode=False)
print("loaded:", *{"sqlalchemy", "alembic", "httpx", "fastapi", "onnxruntime"} & set(sys.modules))
"""


def test_the_help_waits_for_no_library_that_only_a_command_needs():
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert "serve" in said and said.endswith("loaded:\n")
