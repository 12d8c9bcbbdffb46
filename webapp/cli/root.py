"""The `sightwords` command, which imports only the subcommand that it runs."""

import difflib
import pkgutil

import click

from webapp.cli.command import CommandGroup

COMMANDS = {
    "serve": "serving:serve",
    "index": "indexing:index",
    "search": "searching:search",
    "similar": "searching:similar",
    "show": "searching:show",
    "duplicates": "duplicates:duplicates",
    "stack": "stacks:stack",
    "tag": "tagging:tag",
    "hide": "tagging:hide_photos",
    "people": "describing:people",
    "edit": "describing:edit",
    "teach": "tagging:teach",
    "train": "training:train",
    "evaluate": "training:evaluate",
    "models": "managing:models",
    "folders": "managing:folders",
    "status": "managing:status",
    "check": "managing:check",
    "backup": "exchanging:backup",
    "export": "exchanging:export",
    "import": "exchanging:import_",
    "password": "access:password",
    "token": "access:token",
}


class _Root(CommandGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            close = difflib.get_close_matches(cmd_name, COMMANDS, n=1)
            ctx.fail(f"No such command {cmd_name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        command: click.Command = pkgutil.resolve_name(f"webapp.cli.{COMMANDS[cmd_name]}")
        return command


@click.group("sightwords", cls=_Root, context_settings={"max_content_width": 110})
@click.version_option(package_name="sightwords")
def main() -> None:
    """Search a photo collection by keyword and by example.

    Start with `sightwords serve FOLDER`.
    """
