"""What training and serving agree on: the plant file, signals, file reading, windows, bundles."""
