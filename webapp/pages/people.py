"""Everyone's face; naming people in photos."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response
from werkzeug.http import generate_etag

from annotate.wording import name_key
from indexer.records import Photo
from webapp.arguments import VERDICTS, parse_box, parse_choice
from webapp.context import current_library, visible_photo
from webapp.media import face_response, person_in
from webapp.pages.filters import VERSION_DIGITS
from webapp.pages.paging import requested_page
from webapp.pages.rendering import announce, form_view, offered, render
from webapp.pages.selection import selected_ids, selected_tiles
from webapp.security.sign_in import local_url
from webapp.wording import counted

blueprint = Blueprint("people", __name__)

PAGE = 96
SAID = {
    True: "Named {name} in {photos}.",
    False: "Took {name} off {photos}.",
    None: "Took back what you said of {name} in {photos}.",
}


@blueprint.app_template_filter()
def face_url(photo: Photo, name: str) -> str:
    """It changes with the file and with the box, so that a page which is swapped in shows the new face."""
    version = generate_etag(f"{photo.content}{person_in(photo, name).box}".encode())[:VERSION_DIGITS]
    return url_for("people.face", photo_id=photo.id, name=name, v=version)


@blueprint.get("/people")
def listing() -> Response:
    portraits, wanted = current_library().portraits, request.args.get("find", "").strip()
    page = requested_page(
        [each for each in portraits.everyone() if name_key(wanted) in name_key(each.value)], PAGE
    )
    return render("people/listing.html", portraits=portraits.of(page.entries), page=page, wanted=wanted)


@blueprint.get("/people/names")
def names() -> Response:
    """A fragment: what a field for a person's name offers."""
    return offered(person.value for person in current_library().portraits.everyone())


@blueprint.get("/photos/<int:photo_id>/face")
def face(photo_id: int) -> Response:
    return face_response(visible_photo(photo_id), request.args.get("name", ""))


@blueprint.get("/photos/<int:photo_id>/face/mark")
def marking(photo_id: int) -> Response:
    photo = visible_photo(photo_id)
    back = local_url(request.args.get("back") or url_for("photos.view", photo_id=photo.id))
    return render(
        "people/mark.html", photo=photo, person=person_in(photo, request.args.get("name", "")), back=back
    )


@blueprint.post("/people/name")
@form_view
def name_person() -> Response | None:
    name, box = request.form.get("person", "").strip(), parse_box(request.form.get("box"))
    ids = selected_tiles() if box else selected_ids()  # a box is of one picture, and an edit may be cropped
    verdict = VERDICTS[parse_choice("present", request.form.get("present"), tuple(VERDICTS))]
    token = current_library().people.set(name, ids, verdict, box)
    announce(SAID[verdict].format(name=name, photos=counted(len(ids), "photo")), undo=token)
    return redirect(local_url(request.form["back"]), 303) if "back" in request.form else None


@blueprint.post("/people/rename")
@form_view
def rename() -> None:
    name, new_name = request.form.get("name", ""), request.form.get("new_name", "").strip()
    announce(f"{name} is now {new_name}.", undo=current_library().rename_person(name, new_name))
