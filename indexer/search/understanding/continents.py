"""The countries of each continent, by their ISO codes. Model-written.

Georgia is left out, since the place of that name is more often the American state.
"""

from functools import cache

from indexer.files.places.names import country_name

_CODES = {
    "Europe": (
        "AD AL AT AX BA BE BG BY CH CY CZ DE DK EE ES FI FO FR GB GG GI GR HR HU IE IM IS IT "
        "JE LI LT LU LV MC MD ME MK MT NL NO PL PT RO RS RU SE SI SJ SK SM UA VA XK"
    ),
    "Scandinavia": "DK NO SE",
    "Asia": (
        "AE AF AM AZ BD BH BN BT CN HK ID IL IN IQ IR JO JP KG KH KP KR KW KZ LA LB LK MM MN "
        "MO MV MY NP OM PH PK PS QA SA SG SY TH TJ TL TM TR TW UZ VN YE"
    ),
    "Africa": (
        "AO BF BI BJ BW CD CF CG CI CM CV DJ DZ EG EH ER ET GA GH GM GN GQ GW KE KM LR LS LY "
        "MA MG ML MR MU MW MZ NA NE NG RE RW SC SD SL SN SO SS ST SZ TD TG TN TZ UG YT ZA ZM "
        "ZW"
    ),
    "North America": "BM CA GL MX US",
    "Central America": "BZ CR GT HN NI PA SV",
    "Caribbean": "AG AI AW BB BL BQ BS CU CW DM DO GD GP HT JM KN KY LC MF MQ MS PR SX TC TT VC VG VI",
    "South America": "AR BO BR CL CO EC FK GF GY PE PY SR UY VE",
    "Oceania": "AS AU CK FJ FM GU KI MH MP NC NR NU NZ PF PG PW SB TO TV VU WF WS",
}
CONTINENTS = frozenset(map(str.lower, _CODES))


@cache
def continents_by_country() -> dict[str | None, list[str]]:
    found: dict[str | None, list[str]] = {}
    for continent, codes in _CODES.items():
        for code in codes.split():
            found.setdefault(country_name(code), []).append(continent)
    return found
