"""Finds the files that are shown as one: the versions of a shot, and the shots of a burst."""
