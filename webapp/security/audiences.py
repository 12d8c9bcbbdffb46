"""Who may use each view. Only the API's routes name a role, so that no page can disagree with them."""

from typing import Literal

from flask import Flask

from webapp.security.credentials import Role

Audience = Role | Literal["anyone"]

SHARED = (
    "shared.gallery",
    "shared.view",
    "shared.thumbnail",
    "shared.preview",
    "shared.video",
    "shared.archive",
)
"""The secret in their addresses is what admits."""
OPEN_TO_ANYONE = ("static", "access.sign_in", "access.sign_out", *SHARED)
API_TWINS = {
    "search.home": "search",
    "search.results": "search",
    "search.spreadsheet": "search",
    "search.completions": "complete",
    "tags.listing": "list_tags",
    "tags.names": "list_tags",
    "tags.rename": "rename_tag",
    "tags.restore": "restore_tag",
    "tags.hide": "hide_tag",
    "people.listing": "list_people",
    "people.names": "list_people",
    "people.face": "get_face",
    "people.name_person": "name_person",
    "people.rename": "rename_person",
    "details.edit": "edit_details",
    "details.places": "suggest_places",
    "facets.listing": "list_facet",
    "photos.view": "get_photo",
    "photos.thumbnail": "get_thumbnail",
    "photos.preview": "get_preview",
    "photos.detail": "get_preview",
    "videos.play": "get_video",
    "photos.download": "get_original",
    "photos.similar": "similar",
    "examples.upload": "similar",
    "examples.uploaded_picture": "similar",
    "examples.results": "similar",
    "examples.match": "match",
    "maps.results": "get_map",
    "maps.search_area": "get_map",
    "occasions.trips": "list_trips",
    "handing_out.archive": "get_archive",
    "duplicates.groups": "duplicates",
    "duplicates.spare_paths": "duplicates",
    "duplicates.hide": "hide_spare_copies",
    "stacks.lead": "lead_stack",
    "stacks.split": "split_stack",
    "stacks.restore": "restore_stack",
    "corrections.judge": "correct",
    "corrections.undo": "undo",
    "corrections.hide_photos": "hide_photos",
    "corrections.hidden_photos": "list_hidden_photos",
}
"""The API's operation that shows or does the same as a page. A page that has none is the operator's."""


def audiences(app: Flask) -> dict[str, Audience]:
    """By endpoint, for every view of the application."""
    api = {endpoint: view for endpoint, view in app.view_functions.items() if endpoint.startswith("api.")}
    roles: dict[str, Audience] = {view.__name__: vars(view)["role"] for view in api.values()}
    found: dict[str, Audience] = dict.fromkeys(app.view_functions, "operator")
    found |= {endpoint: roles[view.__name__] for endpoint, view in api.items()}
    found |= {page: roles[twin] for page, twin in API_TWINS.items()}
    return found | dict.fromkeys(OPEN_TO_ANYONE, "anyone")
