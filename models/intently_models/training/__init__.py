"""Meta-training, calibrating and retraining. All of it needs torch."""
