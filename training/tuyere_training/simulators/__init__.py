"""Seeded simulators of the units. They need no training library, so the demo runs without any."""
