"""The HTTP service, its storage and the command line."""
