"""The concept list, and the tags that a library learns for itself from it."""
