"""Every blueprint of the pages, for the application factory."""

from webapp.pages import (
    corrections,
    duplicates,
    examples,
    filters,
    handing_out,
    operator,
    photos,
    saved_searches,
    search,
    shared,
    tags,
    teach,
)

BLUEPRINTS = tuple(
    area.blueprint
    for area in (
        filters,
        search,
        photos,
        examples,
        duplicates,
        corrections,
        tags,
        teach,
        operator,
        handing_out,
        saved_searches,
        shared,
    )
)
