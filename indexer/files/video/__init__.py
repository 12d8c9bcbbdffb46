"""Videos, through PyAV: opening them safely, choosing their frames, and converting them for a browser."""
