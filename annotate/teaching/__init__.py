"""Learning a tag from a name and a few examples. docs/methods/learning.md tells how."""
