"""Training the tap-temperature model."""
