"""The one way in for plant data, whether it comes from a request or a file."""
