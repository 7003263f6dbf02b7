"""What the advice learns from simulated furnaces, before it sees a plant."""
