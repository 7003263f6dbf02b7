"""Ways to fit a model and export it to ONNX. None of them knows a task."""
