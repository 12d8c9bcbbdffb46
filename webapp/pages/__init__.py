"""The pages: a blueprint for each area, and what they share."""
