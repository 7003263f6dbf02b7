"""Accuracy figures, the same for training, the scorecard and the benchmarks. NumPy only."""
