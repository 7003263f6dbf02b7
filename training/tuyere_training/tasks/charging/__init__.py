"""Learning what matrices do to a furnace, and a policy that makes use of it."""
