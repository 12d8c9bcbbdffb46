"""Joins the place of a photo's position with the places that its file names."""

from collections.abc import Sequence
from dataclasses import replace

from annotate.wording import name_key
from indexer.files.places.gazetteer import Locality
from indexer.files.places.names import country_name, other_names
from indexer.metadata import Metadata


def with_places(metadata: Metadata, located: Locality, written: Sequence[Metadata] = ()) -> Metadata:
    """`written` is what each block and sidecar says, the most trusted first.

    The position gives one spelling to every photo from a place, whatever language each editor wrote in.
    Only the district is a person's first, since they know the spot better. No name that was written is lost.
    """
    districts, towns, regions, countries = (
        [name for one in written if (name := getattr(one, link))]
        for link in ("district", "town", "region", "country")
    )
    chain = (
        next(iter(districts), located.district),
        located.town or next(iter(towns), None),
        located.region or next(iter(regions), None),
        located.country or next((country_name(name) or name for name in countries), None),
    )
    known = {name_key(name) for link in chain if link for name in (link, *other_names(link))}
    others = [*districts, *towns, *regions, *(country_name(name) or name for name in countries)]
    others += [*(name for one in written for name in one.other_places), located.district, *located.also_in]
    rest = {name_key(name): name for name in others if name and name_key(name) not in known}
    district, town, region, country = chain
    return replace(
        metadata,
        district=district,
        town=town,
        region=region,
        country=country,
        other_places=tuple(rest.values()),
    )
