"""Periodic work. What must run once for a unit, however many workers there are, takes a lease."""
