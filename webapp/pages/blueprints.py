"""Every blueprint of the pages, for the application factory."""

from webapp.pages import (
    corrections,
    details,
    duplicates,
    examples,
    facets,
    filters,
    handing_out,
    maps,
    occasions,
    operator,
    people,
    photos,
    saved_searches,
    search,
    shared,
    stacks,
    tags,
    teaching,
    tiles,
    videos,
)

BLUEPRINTS = tuple(
    area.blueprint
    for area in (
        filters,
        tiles,
        search,
        photos,
        videos,
        examples,
        duplicates,
        corrections,
        details,
        facets,
        people,
        tags,
        teaching,
        operator,
        maps,
        occasions,
        handing_out,
        saved_searches,
        shared,
        stacks,
    )
)
