"""What all commands share: the common options, the library, and how errors end a run."""

import signal
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotate.errors import SightwordsError
from annotate.features.kinds import FEATURE_SETS
from indexer.paths import typed_path
from indexer.records import TEXT_SCOPES
from webapp.arguments import parse_text
from webapp.cli.output import emit, printable

if TYPE_CHECKING:
    from indexer.library import Library

LIBRARY_VARIABLE = "SIGHTWORDS_LIBRARY"
MODEL_DIR_VARIABLE = "SIGHTWORDS_MODEL_DIR"


def _remember(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    """Keeps an option where every level of the command line sees it. The environment never overrides."""
    name = str(parameter.name)
    if ctx.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE or name not in ctx.meta:
        ctx.meta[name] = value


def _common_options(json: bool) -> list[click.Parameter]:
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    folder: dict[str, Any] = {"metavar": "DIR", "show_envvar": True, **shared}
    options: list[click.Parameter] = [
        click.Option(
            ["--library"],
            type=click.Path(file_okay=False, path_type=Path),
            envvar=LIBRARY_VARIABLE,
            help="The library's folder; by default, in your data folder.",
            **folder,
        ),
        click.Option(
            ["--model-dir"],
            type=click.Path(file_okay=False, path_type=Path),
            envvar=MODEL_DIR_VARIABLE,
            help="A local copy of the SigLIP model, to use in place of the download.",
            **folder,
        ),
    ]
    if json:
        options.append(click.Option(["--json"], is_flag=True, help="Print one JSON value.", **shared))
    return options


class Command(click.Command):
    """Takes the common options, and ends with status 1 and a message on an error that a user can mend."""

    def __init__(self, *arguments: Any, json: bool = True, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.extend(_common_options(json))

    def invoke(self, ctx: click.Context) -> Any:
        # A service manager's SIGTERM then unwinds as cleanly as Ctrl-C.
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader, such as `head`, has left.
        except (SightwordsError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.strerror:
                message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            emit({"error": message}, [])
            raise click.ClickException(printable(message)) from error
        finally:
            signal.signal(signal.SIGTERM, earlier)


class CommandGroup(click.Group):
    command_class = Command
    group_class = type

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.extend(_common_options(json=True))


class Parsed(click.ParamType[object]):
    """Makes an option's type of one of the parsers in `webapp.arguments`."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(str(value))
        except SightwordsError as error:
            self.fail(str(error), param, ctx)


TEXT = Parsed("text", parse_text)
features_option = click.option(
    "--features",
    type=click.Choice(FEATURE_SETS),
    help="full (the default) also searches by meaning; sift needs no download. The library remembers it.",
)
text_option = click.option(
    "--text",
    type=click.Choice(TEXT_SCOPES),
    help="Read the text of the photos likely to have some (the default), of all, or of none. Remembered.",
)
thorough_option = click.option(
    "--thorough/--no-thorough",
    default=None,
    help="Afterwards look closer at each photo, for small things. Slow, off at first, and remembered.",
)


def model_dir() -> Path | None:
    folder: Path | None = click.get_current_context().meta["model_dir"]
    return typed_path(folder) if folder else None


def library_path() -> Path:
    import platformdirs

    folder: Path | None = click.get_current_context().meta["library"]
    return typed_path(folder) if folder else platformdirs.user_data_path("sightwords", appauthor=False)


def open_library(create: bool = False, folders: Sequence[Path] = ()) -> "Library":
    """Only a command that adds photos or sets a library up may `create` one."""
    from indexer.catalog.database import FILE_NAME
    from indexer.catalog.folders import readable_folder
    from indexer.library import Library

    if not (library_path() / FILE_NAME).exists():
        for folder in folders:  # a mistyped one must not leave an empty library behind
            readable_folder(folder)
    library = Library(library_path(), model_dir(), create)
    click.get_current_context().call_on_close(library.catalog.close)
    return library
