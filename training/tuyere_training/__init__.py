"""Simulators, fitting, evaluation, reports and ONNX export."""

import tuyere_models  # noqa: F401 (turns telemetry off before any library is imported)
