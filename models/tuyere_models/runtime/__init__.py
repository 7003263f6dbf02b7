"""Bundles, their ONNX graphs, and the interface that every task has."""
