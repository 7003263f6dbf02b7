"""Settings, errors, logs, metrics and translation. Every other folder may use these."""
