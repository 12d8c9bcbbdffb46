"""Learning a tag from a name and a few examples. docs/methods/teaching.md tells how."""
