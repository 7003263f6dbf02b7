"""What a simulated converter's camera would have recorded, sorted by stage as a crew would."""

import io
from pathlib import Path

import pandas as pd

from tuyere_models.core.errors import InputError
from tuyere_models.core.progress import Progress, quietly
from tuyere_models.core.times import HOUR, SECOND, iso
from tuyere_models.files.columns import SIMULATED
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import START, write_tables

BLOW_PERIOD = 4 * HOUR
FRAME_SECONDS = 10
REFERENCE_LENGTH = 80  # blows that the demo's model learns from

PLANT = """\
[units.cv1]
kind = "converter"
timezone = "UTC"
simulated = true
"""


def frame_file(camera: Camera, second: int) -> bytes:
    """Each is marked as simulated, so the mark goes wherever the frames are copied to."""
    content = io.BytesIO()
    camera.picture(second).save(content, "JPEG", quality=85, comment=SIMULATED)
    return content.getvalue()


def write_history(
    out: Path, seed: int, blows: int, progress: Progress = quietly, every: int = FRAME_SECONDS
) -> list[Path]:
    """Frames as BLOW/STAGE/TIME.jpg, `every` so many seconds, and the truth as blows.csv."""
    if out.suffix.lower() == ".csv" or out.is_file():
        raise InputError(f"{out}: a converter's frames need a folder")
    truth = []
    for number in range(blows):
        blow, start = Blow(seed, number), START + number * BLOW_PERIOD
        camera, name = Camera(blow), f"S{seed}-{number + 1:04}"
        for second in range(0, blow.seconds, every):
            folder = out / name / blow.stage(second)
            folder.mkdir(parents=True, exist_ok=True)
            stamp = iso(start + second * SECOND).replace("-", "").replace(":", "")
            (folder / f"{stamp}.jpg").write_bytes(frame_file(camera, second))
        truth.append(
            {
                "blow": name,
                "time": iso(start),
                "middle": iso(start + blow.middle * SECOND),
                "endpoint": iso(start + blow.endpoint * SECOND),
                "blowing_minutes": round(blow.blown[blow.endpoint] / 60, 2),
            }
        )
        progress("Simulating", number + 1, blows)
    return [out, *write_tables({"blows": pd.DataFrame(truth)}, PLANT, out)]
