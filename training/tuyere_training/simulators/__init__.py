"""Seeded simulators of the units. They need numpy alone, so the demo runs without torch."""
