"""The demo: a service with trained models, and simulated units that send it data."""
