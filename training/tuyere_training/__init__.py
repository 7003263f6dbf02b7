"""Simulators, fitting, evaluation, reports and ONNX export."""
