"""Advice after it is given: decisions on it, and their effects. For any task that advises."""
