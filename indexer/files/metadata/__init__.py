"""What a photo's file and sidecars say about it: a reader for each standard, and their sum."""
