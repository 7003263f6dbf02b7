"""A Peirce-Smith converter's slag blows, as a camera on its mouth sees them."""

from tuyere_training.simulators.converter.blow import Blow
from tuyere_training.simulators.converter.camera import Camera

__all__ = ["Blow", "Camera"]
