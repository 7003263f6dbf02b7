import subprocess
import sys
from pathlib import Path

LOGGING = """
import structlog
from tuyere.core.logs import configure_logs

configure_logs()
for level in ("info", "warning", "error", "exception"):
    getattr(structlog.get_logger(), level)("a line")
print("went on")
"""


def test_a_log_on_a_full_disk_fails_no_work():
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([sys.executable, "-c", LOGGING], stdout=subprocess.PIPE, stderr=full)
    assert run.stdout == b"went on\n"
