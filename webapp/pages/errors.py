"""The page for an error. Strangers see it too, so it shows nothing of the library."""

from werkzeug import Response

from webapp.pages.rendering import render

HEADINGS = {
    403: "That is not allowed",
    404: "Not found",
    413: "That is too large",
    500: "Something went wrong",
}
CAUSES = {
    404: "There is no page at this address.",
    405: "This address only takes a form. Go back to the page that has it.",
    413: "That is more than Sightwords takes at once.",
    500: "Sightwords met a fault of its own. Its log has the details.",
}
"""In place of Werkzeug's own words, which are written for programmers."""


def error_page(status: int, message: str | None) -> tuple[Response, int]:
    message = message or CAUSES.get(status, "The browser's request could not be understood.")
    return render("error.html", heading=HEADINGS.get(status, "That did not work"), message=message), status
