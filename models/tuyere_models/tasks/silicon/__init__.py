"""Hot-metal silicon in the next two cast periods."""

from tuyere_models.tasks.silicon.task import Silicon

__all__ = ["Silicon"]
