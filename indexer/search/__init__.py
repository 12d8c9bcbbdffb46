"""Keyword and free-text search."""
