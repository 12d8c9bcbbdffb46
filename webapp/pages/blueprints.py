"""Every blueprint of the pages, for the application factory."""

from webapp.pages import corrections, duplicates, examples, filters, operator, photos, search, tags, teach

BLUEPRINTS = tuple(
    area.blueprint
    for area in (filters, search, photos, examples, duplicates, corrections, tags, teach, operator)
)
