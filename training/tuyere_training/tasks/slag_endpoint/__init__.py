"""Training the slag end point: blows, the familiar frames, the three methods, and the call."""
