"""The manual names every command, option, route and argument, and none that does not exist."""

import re
from pathlib import Path

import click
import pytest

from tests.webapp.api.described import operations
from webapp.cli import main
from webapp.cli.root import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
COMMON = {"--library", "--model-dir", "--json"}


def sections():
    text = (DOCS / "commands.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^### (\w+)\n(.*?)(?=^#{2,3} |\Z)", text, re.MULTILINE | re.DOTALL))


def test_the_manual_has_a_section_for_each_command():
    assert sections().keys() == COMMANDS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_options_are_documented(name):
    section, top = sections()[name], main.get_command(click.Context(main), name)
    commands = (
        {f"{name} {word}": each for word, each in top.commands.items()}
        if isinstance(top, click.Group)
        else {name: top}
    )
    for spelling, command in commands.items():
        assert spelling in section
        assert command.help
        options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
        flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert all(option.help for option in options)
        assert flags & COMMON == (COMMON - {"--json"} if name == "serve" else COMMON)
        assert flags - COMMON <= set(re.findall(r"`(--[\w-]+)", section))


def test_every_route_is_documented_with_its_arguments(client):
    rows = re.findall(
        r"^\| `(\w+ /api\S+)` \|(.*?)\|", (DOCS / "api.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert {route: set(re.findall(r"`(\w+)`", arguments)) for route, arguments in rows} == {
        f"{route.method} {route.path.format(id='ID')}": set(route.arguments) - {"id"}
        for route in operations(client)
    }
