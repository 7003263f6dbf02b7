"""Errors, times, arrays and messages. Every other folder may use these."""
