"""The work that takes the library's lock: indexing, tagging and retraining."""
