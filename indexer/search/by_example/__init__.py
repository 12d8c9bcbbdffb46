"""Search by example: the indexes derived from stored features, and what is asked of them."""
