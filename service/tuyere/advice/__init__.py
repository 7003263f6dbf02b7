"""Charging advice once it has been given: what operators decided, and what came of it."""
