"""Scripts that measure photos to rewrite the statistics that Sightwords ships."""
