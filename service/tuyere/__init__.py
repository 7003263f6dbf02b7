"""The HTTP service, its storage and the command line."""

import tuyere_models  # noqa: F401 (turns telemetry off before any library is imported)
