"""From a position, or from what a file says, to the names by which people know a place."""
