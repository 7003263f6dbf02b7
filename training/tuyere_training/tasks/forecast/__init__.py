"""Training the forecast."""
