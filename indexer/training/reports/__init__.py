"""Evaluations as self-contained HTML pages."""
