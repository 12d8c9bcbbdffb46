"""Regions of photos, and detectors learned for them from photo-level tags."""
