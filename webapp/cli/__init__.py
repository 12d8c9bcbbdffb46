"""The command line."""

from webapp.cli.root import main

__all__ = ["main"]
