"""The `password` and `token` commands."""

import sys

import click

from webapp.cli.command import Command, CommandGroup, open_library
from webapp.cli.output import emit, note, table
from webapp.security.credentials import ROLES, CredentialFile, Role


def _credentials(create: bool = False) -> CredentialFile:
    return CredentialFile(open_library(create).path)


@click.command(cls=Command)
@click.option("--role", type=click.Choice(ROLES), default="operator", show_default=True, help="Whose it is.")
@click.option("--remove", is_flag=True, help="Remove it. With the operator's go the viewers' and all tokens.")
def password(role: Role, remove: bool) -> None:
    """Set a password, typed at the prompt or piped in. From then on, everyone signs in.

    An operator may do everything, and a viewer may only search.
    """
    file = _credentials(create=not remove)
    if remove:
        file.remove_password(role)
    else:
        file.set_password(role, _ask(role))
    message = (
        f"The {role} password is {'removed' if remove else 'set'}. Whoever used an earlier one is signed out."
    )
    emit({"role": role, "passwords": list(file.read().passwords)}, [message])


def _ask(role: Role) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").rstrip("\r\n")
    return str(click.prompt(f"New {role} password", hide_input=True, confirmation_prompt=True, err=True))


@click.group(cls=CommandGroup)
def token() -> None:
    """Bearer tokens, with which programs use the API of a server that has a password."""


@token.command("add")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), default="viewer", show_default=True, help="What it may do.")
def add_token(name: str, role: Role) -> None:
    """Make a token, and print it."""
    secret = _credentials().add_token(name, role)
    note("Keep this token now: it cannot be shown again.")
    emit({"name": name, "role": role, "token": secret}, [secret])


@token.command("list")
def list_tokens() -> None:
    """List the tokens' names and roles."""
    header = ("name", "role", "created")
    rows = [(each.name, each.role, each.created) for each in _credentials().read().tokens]
    emit([dict(zip(header, row, strict=True)) for row in rows], table(header, rows))


@token.command("remove")
@click.argument("name")
def remove_token(name: str) -> None:
    """End a token at once."""
    _credentials().remove_token(name)
    emit({"removed": name}, [f"Removed the token {name}."])
