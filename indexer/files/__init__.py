"""Photo files as they lie on disk: finding, decoding and reading what they say about themselves."""
