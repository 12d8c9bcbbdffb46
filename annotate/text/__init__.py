"""Reads the text in a photo: where its lines are, what they say, and whether a photo is worth reading."""
