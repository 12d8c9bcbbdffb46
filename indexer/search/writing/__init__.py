"""Finds photos by the text that was read in them."""
