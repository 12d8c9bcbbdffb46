"""Training and evaluating models on labelled photos."""
