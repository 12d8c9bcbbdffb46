"""Keywords, vectors and postings: derived from the catalog, on one engine of immutable segments."""
