"""The manual names every command, option, route and argument, none that does not exist, and no dead link."""

import re
from pathlib import Path

import click
import pytest

from tests.webapp.api.described import operations
from webapp.cli import main
from webapp.cli.root import COMMANDS

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
COMMON = {"--library", "--model-dir", "--json"}


def sections():
    text = (DOCS / "commands.md").read_text(encoding="utf-8")
    return {name: item for item, name in re.findall(r"^- (`(\w+).*(?:\n  .*)*)", text, re.MULTILINE)}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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
    existing = set()
    for spelling, command in commands.items():
        assert f"`{spelling}" in section
        assert command.help
        options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
        flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert all(option.help for option in options)
        assert flags & COMMON == (COMMON - {"--json"} if name == "serve" else COMMON)
        existing |= flags - COMMON
    assert set(re.findall(r"`(--[\w-]+)", section)) == existing


def test_every_route_is_documented_with_its_arguments(client):
    rows = re.findall(r"^\| (`\w+ /api.*?)\|(.*?)\|", (DOCS / "api.md").read_text("utf-8"), re.MULTILINE)
    documented = {
        route: set(re.findall(r"`(\w+)`", arguments))
        for routes, arguments in rows
        for route in re.findall(r"`(.+?)`", routes)
    }
    assert documented == {
        f"{route.method} {route.path.format(id='ID')}": set(route.arguments) - {"id"}
        for route in operations(client)
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_pages_that_the_code_names_exist():
    sources = (
        file
        for part in ("annotate", "indexer", "webapp", "benchmarks")
        for file in (ROOT / part).rglob("*.py")
    )
    named = {page for file in sources for page in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
