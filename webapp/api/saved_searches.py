"""Searches kept under a name. Each route answers with all of them."""

from dataclasses import dataclass
from typing import Annotated

from indexer.catalog.saved_searches import SavedSearch
from webapp.api import parameters
from webapp.api.parameters import Order, Query
from webapp.api.routes import Routes
from webapp.context import current_library

routes = Routes("Saved searches")

Name = Annotated[str, parameters.text("The search's name.")]


@dataclass(frozen=True)
class SavedSearchesDocument:
    searches: list[SavedSearch]


@routes.add("GET", "/searches", "operator")
def list_saved_searches() -> SavedSearchesDocument:
    """List the saved searches."""
    return SavedSearchesDocument(current_library().saved_searches.list())


@routes.add("POST", "/searches", "operator", status=201)
def save_search(name: Name, q: Query = "", sort: Order = "relevance") -> SavedSearchesDocument:
    """Keep a query under a new name."""
    current_library().save_search(SavedSearch(name, q, sort))
    return list_saved_searches()


@routes.add("DELETE", "/searches", "operator")
def remove_saved_search(name: Name) -> SavedSearchesDocument:
    """Forget a saved search."""
    current_library().saved_searches.remove(name)
    return list_saved_searches()
