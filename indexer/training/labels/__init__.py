"""The files in which people label photos: with tags, boxes or masks."""
