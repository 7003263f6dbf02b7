"""Simulated flame frames, and the shipped model that judges them."""

import io
from functools import cache

import numpy as np
from PIL import Image

from tests.bundles import reference
from tuyere_models.core.times import SECOND
from tuyere_models.files.source import Reading
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.loading import load_model
from tuyere_models.tasks.slag_endpoint.colour import read_colour
from tuyere_models.tasks.slag_endpoint.pictures import open_picture
from tuyere_training.pipeline.records import Selection
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.converter import PLANT
from tuyere_training.tasks.slag_endpoint.flame_folders import read_frames

UNIT = parse_plant(PLANT).unit("cv1")
REAL = UNIT.model_copy(update={"simulated": False})
BUNDLE = reference("slag-endpoint")
BLOW = Blow(77, 0)
CAMERA = Camera(BLOW)
END = BLOW.endpoint // 10 * 10


@cache
def model():
    return load_model(unpack(BUNDLE))


def saved(picture, kind="JPEG", **options):
    content = io.BytesIO()
    picture.save(content, kind, **({"quality": 90} if kind == "JPEG" else {}) | options)
    return content.getvalue()


@cache
def frame(second):
    return saved(CAMERA.picture(second))


def reading(content, second=0, region=None):
    return read_colour(open_picture(content, region), region, START + second * SECOND)


def scaled(second, gain):
    levels = np.asarray(CAMERA.picture(second)) * gain
    return saved(Image.fromarray(levels.clip(0, 255).astype(np.uint8)))


def blobs(seed):
    """A picture of something else."""
    colours = np.random.default_rng(seed).integers(40, 220, (4, 5, 3), np.uint8)
    return saved(Image.fromarray(colours).resize((128, 96), Image.Resampling.BILINEAR))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read(*paths, unit=REAL, selection=None):
    return read_frames(paths, "cv1", unit, selection or Selection(), Reading())
