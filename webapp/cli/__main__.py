"""`python -m webapp.cli`, for where the `sightwords` script is not on the path."""

from webapp.cli import main

main(prog_name="sightwords")
