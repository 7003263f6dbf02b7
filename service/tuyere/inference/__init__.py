"""Loaded models, and the answers that they give."""
