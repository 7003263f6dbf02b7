"""Training the heat-level model."""
