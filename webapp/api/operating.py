"""The library's state, folders, jobs and models."""

from dataclasses import dataclass, replace
from typing import Annotated

from werkzeug import Response

from annotate.features.kinds import FEATURE_SETS
from indexer.records import TEXT_SCOPES, IndexOptions, Problem, TextScope
from indexer.status import Folder, Job, ModelInfo, Status
from webapp.api import parameters
from webapp.api.parameters import Limit, Offset
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT, JOBS
from webapp.context import current_library
from webapp.media import model_response
from webapp.security.gate import is_operator

routes = Routes("Operation")

FolderPath = Annotated[str, parameters.path("A folder's path on the server.")]
Scope = Annotated[
    TextScope | None,
    parameters.choice("Whose text to read, from now on. By default, as before.", TEXT_SCOPES),
]
Thorough = Annotated[bool | None, parameters.flag("Whether to look closer for small things, from now on.")]
ModelName = Annotated[str, parameters.text("The model's name.")]


@dataclass(frozen=True)
class OperatorStatusDocument(Status):
    busy: bool


@dataclass(frozen=True)
class ViewerStatusDocument:
    features: str | None
    photos: int
    busy: bool
    pending: dict[str, int]


@dataclass(frozen=True)
class FoldersDocument:
    folders: tuple[Folder, ...]


@dataclass(frozen=True)
class ProblemsDocument:
    total: int
    problems: list[Problem]


@dataclass(frozen=True)
class JobsDocument:
    busy: bool
    jobs: list[Job]


@dataclass(frozen=True)
class CancelledDocument:
    cancelled: bool


@dataclass(frozen=True)
class ModelsDocument:
    models: tuple[ModelInfo, ...]


@routes.add("GET", "/status", "viewer")
def status() -> OperatorStatusDocument | ViewerStatusDocument:
    """Get the counts, folders, models and running job.

    `busy` is true while a job runs or waits. A viewer gets only `features`, `photos`, `busy` and `pending`.
    """
    library = current_library()
    busy = library.jobs.busy  # first, so that a client that waits for false then has the final counts
    if is_operator():
        return OperatorStatusDocument(**vars(library.status()), busy=busy)
    return ViewerStatusDocument(
        library.store.features, int(library.searcher.matching("").sum()), busy, library.pending()
    )


@routes.add("GET", "/folders", "operator")
def list_folders() -> FoldersDocument:
    """List the folders."""
    return FoldersDocument(current_library().folders.list())


@routes.add("POST", "/folders", "operator", status=202)
def add_folder(
    path: FolderPath,
    features: Annotated[str | None, parameters.choice("By default, the library's.", FEATURE_SETS)] = None,
    text: Scope = None,
    thorough: Thorough = None,
) -> FoldersDocument:
    """Add a folder, and index it in the background."""
    current_library().jobs.start([path], IndexOptions(features=features, text=text, thorough=thorough))
    return list_folders()


@routes.add("DELETE", "/folders", "operator")
def remove_folder(path: FolderPath) -> FoldersDocument:
    """Forget a folder. Its files stay as they are."""
    current_library().remove_folder(path)
    return list_folders()


@routes.add("POST", "/folders/relocate", "operator")
def relocate_folder(old: FolderPath, new: FolderPath) -> FoldersDocument:
    """Say that a folder has moved."""
    current_library().relocate_folder(old, new)
    return list_folders()


@routes.add("GET", "/problems", "operator")
def list_problems(
    kind: Annotated[str, parameters.choice("Unreadable, or left out.", ("failed", "skipped"))] = "failed",
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> ProblemsDocument:
    """List the files that are not indexed, with the reasons."""
    problems = current_library().problems(kind)
    return ProblemsDocument(len(problems), problems[offset : offset + limit])


@routes.add("GET", "/jobs", "operator")
def list_jobs(limit: Limit = DEFAULT_LIMIT) -> JobsDocument:
    """List the running and past jobs, newest first."""
    jobs = current_library().jobs
    return JobsDocument(jobs.busy, jobs.history(limit))


@routes.add("POST", "/jobs", "operator", status=202)
def start_job(
    kind: Annotated[str, parameters.choice("What to do.", tuple(JOBS))] = "update",
    text: Scope = None,
    thorough: Thorough = None,
) -> JobsDocument:
    """Queue a job over all folders."""
    current_library().jobs.start(options=replace(JOBS[kind], text=text, thorough=thorough))
    return list_jobs()


@routes.add("POST", "/jobs/cancel", "operator")
def cancel_job() -> CancelledDocument:
    """Stop the running job after the batch in hand, and drop the queued ones."""
    return CancelledDocument(current_library().jobs.cancel())


@routes.add("GET", "/models", "operator")
def list_models() -> ModelsDocument:
    """List the models that tag the library."""
    return ModelsDocument(current_library().models.list())


@routes.add("POST", "/models", "operator")
def add_model(path: Annotated[str, parameters.path("A model file's path on the server.")]) -> ModelInfo:
    """Install a model under its file's name, and tag the library with it."""
    return current_library().add_model(path)


@routes.add("DELETE", "/models", "operator")
def remove_model(name: ModelName) -> ModelsDocument:
    """Remove a model, and the tags that it gave."""
    current_library().remove_model(name)
    return list_models()


@routes.add("GET", "/models/file", "operator", media_type="application/octet-stream")
def export_model(name: ModelName) -> Response:
    """Download a model or a taught concept, as a file that another library can add."""
    return model_response(name)
