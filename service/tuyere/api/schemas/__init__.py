"""The shapes of requests and replies that several routes share."""
