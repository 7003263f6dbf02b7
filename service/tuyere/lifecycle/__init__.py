"""Changes of model, and the scorecard that shows how each has done."""
