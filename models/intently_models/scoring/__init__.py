"""The prior, the signals and the calibration. Serving and training run these same functions."""
