"""Reads dates, places, people and the like in plain words, and writes the fielded query that they mean."""
