"""The `sift` feature set: dense RootSIFT and colour, as words and as Fisher vectors."""
