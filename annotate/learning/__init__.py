"""Models of whole photos, trained or taught; their measures; and the files of all models."""
