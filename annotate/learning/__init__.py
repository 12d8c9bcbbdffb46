"""Support vector machines, and the photo-level annotator made of them."""
