"""The errors that a user can mend."""

from typing import Self


class SightwordsError(Exception):
    """Its message names the cause and is shown to the user as it is."""

    _advice = ""

    def with_advice(self, advice: str) -> Self:
        """Ends the message with words about commands and their options."""
        self.args, self._advice = (f"{self} {advice}",), advice
        return self

    @property
    def cause(self) -> str:
        """The message without that advice, which is of no use to the reader of a page."""
        return str(self).removesuffix(self._advice).rstrip()


class NotFoundError(SightwordsError):
    """The photo, model or folder that was asked for is not in the library."""
