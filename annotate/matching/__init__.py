"""Finding the very same object, and copies of the very same picture."""
