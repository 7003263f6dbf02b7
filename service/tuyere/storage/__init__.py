"""SQL, which is the record, and the cache in front of it. Nothing here knows a task by name."""
