"""An arc furnace's tap temperature, from what is known of the heat before tapping."""
