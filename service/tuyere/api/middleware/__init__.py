"""What every request and reply passes through."""
