"""The steps that every task shares: read, split, evaluate, report and bundle."""
