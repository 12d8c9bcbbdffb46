"""The operator's page: folders, jobs and models."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from annotate.errors import NotFoundError, SightwordsError
from annotate.features.kinds import FEATURE_SETS
from annotate.siglip.models import DEFAULT_MODEL
from annotate.siglip.store import download_notice
from indexer.records import TEXT_SCOPES, IndexOptions
from indexer.status import Job
from webapp.arguments import JOBS, parse_choice, parse_path
from webapp.context import current_library
from webapp.media import model_response
from webapp.pages.filters import readable
from webapp.pages.rendering import announce, form_view, render
from webapp.security.gate import is_operator
from webapp.wording import counted

blueprint = Blueprint("operator", __name__, url_prefix="/library")

UNCHOSEN = "First choose how to describe the photos: with a download, or without."
PROBLEMS_SHOWN = 500


@blueprint.app_template_global()
def library_is_busy() -> bool:
    return is_operator() and current_library().jobs.busy


@blueprint.app_template_global()
def unfinished_job() -> Job | None:
    library = current_library()
    return (
        library.jobs.unfinished()
        if is_operator() and library.folders.roots() and not library.jobs.busy
        else None
    )


@blueprint.app_template_global()
def all_hidden() -> bool:
    """For a page that has no photo to show."""
    return is_operator() and bool(current_library().photos.hidden_ids())


@blueprint.app_template_global()
def features_are_chosen() -> bool:
    return bool(current_library().store.chosen)


@blueprint.app_template_global()
def model_download_notice() -> str | None:
    try:
        return download_notice(current_library().model_dir, DEFAULT_MODEL)
    except SightwordsError:  # the folder that was given for the model is no good, as the job will say
        return None


@blueprint.get("")
def overview() -> Response:
    library = current_library()
    return render(
        "operator/overview.html",
        busy=library.jobs.busy,
        status=library.status(),
        notice=library.model_move.notice(advice=False),
        download=library.model_move.download_due(),
        history=[job for job in library.jobs.history() if job.state != "running"],
        problems={kind: library.problems(kind, PROBLEMS_SHOWN) for kind in ("failed", "skipped")},
    )


@blueprint.get("/job")
def job() -> Response:
    """A fragment that polls. When the work is over, the page that shows it is out of date."""
    jobs = current_library().jobs
    if not jobs.busy:
        over = render("operator/job_over.html")
        over.headers["HX-Reswap"] = "innerHTML"
        return over
    return render("operator/job.html", job=jobs.current())


@blueprint.get("/activity")
def activity() -> Response:
    return Response(status=204) if library_is_busy() else render("operator/activity.html", polled=True)


@blueprint.post("/jobs")
@form_view
def start_job() -> None:
    _require_choice()
    current_library().jobs.start(options=JOBS[parse_choice("kind", request.form.get("kind"), tuple(JOBS))])


@blueprint.post("/jobs/cancel")
@form_view
def cancel_job() -> None:
    if current_library().jobs.cancel():
        announce("Stopping. The next update carries on from here.")


@blueprint.post("/text")
@form_view
def choose_text() -> None:
    scope = parse_choice("text", request.form.get("text"), TEXT_SCOPES)
    current_library().change_options(IndexOptions(text=scope))
    announce("Saved.")


@blueprint.post("/thorough")
@form_view
def choose_thorough() -> None:
    is_on = parse_choice("thorough", request.form.get("thorough"), ("no", "yes")) == "yes"
    current_library().change_options(IndexOptions(thorough=is_on))
    announce("Looking closer, newest photos first." if is_on else "Stopped. What it has found is kept.")


@blueprint.post("/folders")
@form_view
def add_folder() -> Response | None:
    features = request.form.get("features") and _chosen_features()
    if not features:
        _require_choice()
    options = IndexOptions(features=features or None, download=bool(features))
    current_library().jobs.start([_typed_path("path")], options)
    return redirect(url_for("search.home"), 303) if features else None


@blueprint.post("/features")
@form_view
def change_features() -> None:
    current_library().jobs.start(options=IndexOptions(features=_chosen_features()))


def _chosen_features() -> str:
    if not request.form.get("features"):
        raise SightwordsError(UNCHOSEN)
    return parse_choice("features", request.form["features"], FEATURE_SETS)


def _require_choice() -> None:
    """A first run that names no feature set takes the default, and downloads its model."""
    if not (features_are_chosen() or library_is_busy()):
        raise SightwordsError(UNCHOSEN)


@blueprint.post("/folders/remove")
@form_view
def remove_folder() -> None:
    files = current_library().remove_folder(_listed_folder())
    announce(f"Removed {counted(files, 'file')} from the library. Nothing on disk was touched.")


@blueprint.post("/folders/relocate")
@form_view
def relocate_folder() -> None:
    current_library().relocate_folder(_listed_folder(), _typed_path("new"))
    announce("The library now looks for those photos in their new place.")


@blueprint.post("/models")
@form_view
def add_model() -> None:
    model = current_library().add_model(_typed_path("model"), download="download" in request.form)
    announce(f"Added “{model.name}”, which knows {counted(len(model.names), 'tag')}.")


@blueprint.post("/models/remove")
@form_view
def remove_model() -> None:
    name = request.form.get("name", "")
    current_library().remove_model(name)
    announce(f"Removed “{name}” and the tags that it gave.")


@blueprint.get("/models/export")
def export_model() -> Response:
    return model_response(request.args.get("name", ""))


def _typed_path(field: str) -> str:
    """File managers copy a path with quotes round it."""
    return parse_path(request.form.get(field, "").strip().strip("\"'"))


def _listed_folder() -> str:
    """The form holds the path as the page showed it, which a name that is not text does not survive."""
    for folder in current_library().folders.list():
        if readable(folder.path) == request.form.get("folder"):
            return folder.path
    raise NotFoundError("That folder is no longer in the library.")
