"""The next four hours of five signals, and what another charging matrix would do to them."""
