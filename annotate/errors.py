"""The errors that a user can mend."""


class SightwordsError(Exception):
    """Its message names the cause and is shown to the user as it is."""


class NotFoundError(SightwordsError):
    """The photo, model or folder that was asked for is not in the library."""
