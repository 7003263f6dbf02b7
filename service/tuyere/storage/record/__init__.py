"""The record of samples: a short log of new values, and compressed blocks by tag and time."""
