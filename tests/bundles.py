"""Bundles that differ from a trained one, and their way into a service."""

import io
import zipfile
from importlib import resources
from pathlib import Path

from tests.plants import T0
from tuyere_models.core.times import HOUR, iso
from tuyere_models.runtime.bundle import Description, pack, unpack

REASON = "A test's model is trained on too little to be good."
MODELS = "/bf1/models/silicon"


def reference(task):
    return (resources.files("tuyere_models") / "reference" / f"{task}.zip").read_bytes()


def first_release(task):
    return (Path(__file__).parent / "released" / "bundles" / f"{task}.zip").read_bytes()


def altered(content, graphs=None, report="", **changes):
    """A whole bundle, with these graphs added or replaced and its manifest changed."""
    old = unpack(content)
    kept = {name: getattr(old.manifest, name) for name in Description.model_fields}
    return pack(Description(**kept | changes), old.graphs | (graphs or {}), old.cases, report)


def rezipped(content, changes=None, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        files = {name: old.read(name) for name in reversed(old.namelist())} | (changes or {})
    with zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as new:
        for name, data in files.items():
            if data is not None:
                new.writestr(name, data)
    return packed.getvalue()


def deploy(client, path, content, role="live"):
    """Returns the version."""
    version = client.post(path, content=content).raise_for_status().json()["version"]
    client.put(f"{path}/{role}", json={"version": version, "override": REASON}).raise_for_status()
    return version


def promote(api, trained, path=MODELS):
    return deploy(api, path, trained.bundle)


def serving(api):
    """The version that answers for bf1's silicon."""
    model = api.get("/bf1/silicon", params={"at": iso(T0 + 38 * HOUR)}).json()["model"]
    return model and model["version"]
