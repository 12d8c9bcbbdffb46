"""The photo library. `indexer.library.Library` is its front door."""
