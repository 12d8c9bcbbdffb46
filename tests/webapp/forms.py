"""Sending the pages' forms as a browser would, with the token of a page."""

import re


def form_token(client, path, **settings):
    return re.search(r'name="csrf_token" value="([^"]+)"', client.get(path, **settings).text)[1]


def sign_in(client, password, next="", **settings):
    form = {"password": password, "next": next, "csrf_token": form_token(client, "/sign-in", **settings)}
    return client.post("/sign-in", data=form, **settings)


def post(client, url, **fields):
    """Returns the page that follows."""
    token = form_token(client, "/", follow_redirects=True)
    return client.post(url, data={"csrf_token": token, **fields}, follow_redirects=True)
