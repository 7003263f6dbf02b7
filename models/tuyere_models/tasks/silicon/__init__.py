"""Hot-metal silicon in the next two cast periods."""
