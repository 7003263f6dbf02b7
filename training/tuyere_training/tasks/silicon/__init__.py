"""Training the silicon model."""
