"""Samples and events, the signals and windows made from them, and the quality gate."""
