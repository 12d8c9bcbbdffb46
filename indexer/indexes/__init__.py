"""The vector index and the inverted file, as chains of immutable segments on disk."""
