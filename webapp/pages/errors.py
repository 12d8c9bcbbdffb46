"""The page for an error. Strangers see it too, so it shows nothing of the library."""

from werkzeug import Response

from webapp.pages.rendering import render

HEADINGS = {
    403: "That is not allowed",
    404: "Not found",
    413: "That is too large",
    500: "Something went wrong",
}


def error_page(status: int, message: str) -> tuple[Response, int]:
    return render("error.html", heading=HEADINGS.get(status, "That did not work"), message=message), status
