"""The `serve` command."""

import errno
import logging
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotate.errors import SightwordsError
from indexer.records import IndexOptions, TextScope
from webapp.cli.command import Command, features_option, open_library, text_option, thorough_option
from webapp.cli.output import note, printable
from webapp.cli.progress import progress_bar
from webapp.security.addresses import is_loopback
from webapp.wording import counted

if TYPE_CHECKING:
    from indexer.library import Library

DEFAULT_PORT = 8765


def _address(ctx: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    try:
        return text and str(ip_address(text))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not an IP address, such as 127.0.0.1.") from None


@click.command(cls=Command, json=False)
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(readable=False, path_type=Path))
@features_option
@text_option
@thorough_option
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a password.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--proxy", metavar="ADDRESS", callback=_address, help="The TLS proxy whose headers to trust.")
def serve(
    folders: tuple[Path, ...],
    features: str | None,
    text: TextScope | None,
    thorough: bool | None,
    host: str,
    port: int,
    proxy: str | None,
) -> None:
    """Serve the pages and the API, index in the background, and watch the folders."""
    from webapp.app import create_app
    from webapp.security.credentials import CredentialFile
    from webapp.server import create_server

    library = open_library(True, folders)
    credentials = CredentialFile(library.path).read()
    if credentials.locked:
        raise SightwordsError(
            "This library is from a backup, which holds no passwords, tokens or share links. Run `sightwords "
            "password`. Before you let viewers in, hide again what you have hidden since the backup."
        )
    if (proxy or not is_loopback(host)) and not credentials.required:
        where = "behind a proxy" if proxy else f"on {host or 'every address'}"
        raise SightwordsError(f"Serving {where} needs a password. Run `sightwords password` first.")
    _log_to_stderr()
    with _listen(host, port) as listener:
        for folder in folders:
            library.folders.add(folder)
        server = create_server(create_app(library), listener, proxy)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` has it ignored
        with suppress(KeyboardInterrupt), closing(library):
            note(f"Serving {library.path} at {_url(listener)} (Ctrl-C stops)")
            library.watch()
            with _first_job(library, IndexOptions(features=features, text=text, thorough=thorough)):
                server.run()  # until Ctrl-C or SIGTERM
                note("Stopping")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SightwordsError(f"Port {port} is in use. Choose another with --port.") from None
        raise SightwordsError(f"Cannot listen on {host}, port {port}: {error}") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def _first_job(library: "Library", options: IndexOptions) -> Iterator[None]:
    """Brings the library up to date in the background, then loads what a first search would wait for."""
    if not library.folders.roots():
        note("The library is empty. Open that address to choose a folder.")
    bar, stopping = ExitStack(), threading.Event()
    if options != IndexOptions() or library.folders.roots():
        library.jobs.start(options=options, progress=bar.enter_context(progress_bar()))

    def follow() -> None:
        with bar:
            library.jobs.wait()
        if (photos := library.count()) and not stopping.is_set():
            note(f"The library has {counted(photos, 'photo')}.")
            with suppress(SightwordsError):  # a search that needs what failed says so itself
                library.searcher.warm_up()

    follower = threading.Thread(target=follow, name="first job")
    follower.start()
    try:
        yield
    finally:
        stopping.set()
        library.jobs.stop()
        follower.join()  # it may be importing, which fails once the interpreter has begun to exit


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = super().format(record).split("\n")
        return "\n    ".join(map(printable, lines))  # indented, so that a name cannot pass for a record


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
