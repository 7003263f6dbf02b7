"""What training and serving agree on: the plant file, signals, file reading, windows, bundles."""

import os

# ONNX Runtime reports to its maker unless it finds this when it is imported. Each of Tuyere's
# packages imports this one before any library, and child processes inherit the variable.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
