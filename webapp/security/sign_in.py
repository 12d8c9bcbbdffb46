"""Signing in and out."""

import re

from flask import Blueprint, current_app, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import TooManyRequests

from webapp.security.addresses import client_network
from webapp.security.csrf import StaleTokenError
from webapp.security.gate import current_credentials, current_role, is_operator, is_signed_in
from webapp.security.throttle import Throttle

blueprint = Blueprint("access", __name__)


def local_url(target: str | None) -> str:
    """`target` if it is a path on this server, else the home page, so that no link can redirect away."""
    return target if target and re.fullmatch(r"/(?!/)[^\\\x00-\x1f\x7f]*", target) else "/"


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    credentials = current_credentials()
    target = local_url(request.values.get("next"))
    if not credentials.required:
        return redirect(target, 303)
    if request.method != "POST":
        return render_template("sign_in.html", next=target, error=None)

    throttle: Throttle = current_app.extensions["throttle"]
    try:
        attempt = throttle.begin(client_network(request.remote_addr or ""))
    except TooManyRequests as refusal:
        page = render_template("sign_in.html", next=target, error=refusal.description)
        return page, 429, {"Retry-After": str(refusal.retry_after)}
    role = credentials.role_of_password(request.form.get("password", ""))
    if role is None:
        return render_template("sign_in.html", next=target, error="That password is wrong."), 401
    throttle.succeed(attempt)
    session.clear()
    session["stamp"] = credentials.stamp(role)
    session.permanent = True
    return redirect(target, 303)


@blueprint.errorhandler(StaleTokenError)
def _from_an_older_tab(error: StaleTokenError) -> ResponseReturnValue:
    """Another tab has signed in or out since this form was made. Nothing changes, but the way goes on."""
    target, signing_in = local_url(request.values.get("next")), request.endpoint == "access.sign_in"
    if signing_in and not (is_signed_in() and is_operator()):
        again = "This page had expired, or cookies are off. Enter the password again."
        return render_template("sign_in.html", next=target, error=again), 403
    if signing_in or not current_role():
        return redirect(target, 303)
    return render_template("sign_out.html"), 403


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    session.clear()
    response = redirect("/", 303)
    # The browser could no longer show the pictures that it holds, but they would stay on its disk.
    response.headers["Clear-Site-Data"] = '"cache"'
    return response
