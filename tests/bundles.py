"""Bundles that differ from a trained one, and their way into a service."""

from importlib import resources

from tuyere_models.bundle import Description, pack, unpack

REASON = "A test's model is trained on too little to be good."


def reference(task):
    return (resources.files("tuyere_models") / "reference" / f"{task}.zip").read_bytes()


def altered(content, graphs=None, report="", **changes):
    """A whole bundle, with these graphs added or replaced and its manifest changed."""
    old = unpack(content)
    kept = {name: getattr(old.manifest, name) for name in Description.model_fields}
    return pack(Description(**kept | changes), old.graphs | (graphs or {}), old.cases, report)


def deploy(client, path, content, role="live"):
    """Returns the version."""
    version = client.post(path, content=content).raise_for_status().json()["version"]
    client.put(f"{path}/{role}", json={"version": version, "override": REASON}).raise_for_status()
    return version
