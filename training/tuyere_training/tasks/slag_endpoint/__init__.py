"""Training the slag end point: the blows, the gate, the three methods, and the call."""
