"""Training the health grade: calibration, labels, pretrained networks and their tuning."""
