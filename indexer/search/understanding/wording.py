"""The small words of English that the rules go by. Each list is model-written."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


INDEFINITE = _set("a an")
OWNERS = _set("my our your his her its their")
ARTICLES = INDEFINITE | OWNERS | _set("the some any this that these those")
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
PHOTOS = _set("photos pictures pics images photographs snaps shots")
ONE_PHOTO = _set("photo picture pic image photograph")
ONESELF = _set("me myself i us we")
NEGATIONS = _set("no not without w/o except excluding minus neither nor isn't aren't wasn't weren't never")
WHEN_LEADS = _set("in during from at on over around for")
WHERE_LEADS = _set("in from at to near around outside inside visiting across through")
TRIPS = _set("trip trips holiday holidays vacation vacations visit travels")
LINKS = (
    WHEN_LEADS
    | WHERE_LEADS - {"outside", "inside"}
    | ARTICLES
    | ONESELF
    | PHOTOS
    | NEGATIONS
    | _set("of with by and or but either both all only just together also then please")
    | _set("taken took dated showing featuring containing including contain contains have has having")
    | _set("do does did go went visited been what")
    | _set("be is are was were which where when who while there here back he she they it him them")
)
"""Words that say nothing of what is in a picture. Next to a reading, and at the ends, they are dropped."""
COLOURS = _set(
    "black white grey gray red orange yellow green blue purple pink brown beige gold silver dark light"
)
TITLES = _set("uncle aunt auntie aunty cousin grandma grandpa baby little big mr mrs ms miss dr sir")
RELATIVES = _set(
    "mum mom mummy mommy mother dad daddy father grandma granny nana grandmother grandpa grandad granddad "
    "grandfather wife husband"
)
PLACE_PREFIXES = _set("san santa santo sao saint sainte st los las el la le les al abu puerto porto monte")

REQUEST = (
    r"(?:please |(?:can|could) you |i'?m |i am )*"
    r"(?:(?:show|find|get|give) me|(?:search|look|looking) for|i want(?: to see)?|where (?:are|is)"
    rf"|(?:show|find|get|search|list|display|see)(?= (?:(?:all|my|the|any) |(?:{'|'.join(PHOTOS)}|videos)\b))"
    r"|everything|anything"
    rf"|(?:a |the |that )?(?:{'|'.join(ONE_PHOTO)})(?= (?:of|from|with|taken) (?:\S+ ){{1,4}}$))"
)
"""How a question may begin, before it says what it asks for."""
VAGUE = (
    r"(?:(?:most )?recent|latest|newest|best|good|great|old(?= \S+ (?:of|from|with|in)\b))"
    rf" (?:{'|'.join(PHOTOS)})"
)
"""Nothing in a picture answers to these. Equal hits come newest first anyway."""

SET_PHRASES = (
    # A word of time that means something else.
    r"(?:hot|natural|mineral|thermal|metal|coil|water|mountain|a) springs?|(?:water|free|a) fall",
    r"(?:father|merry|happy) christmas|(?:chinese|lunar) new year'?s?",
    r"(?:a|protest|women's|womens|wedding|pride|climate) march|march of",
    r"(?:his|her|their|my) (?:early |mid |late )?(?:\d0'?s|[a-z]+ties)|before and after|last supper",
    # A "no" or an "or" that is part of what is to be seen.
    r"no (?:shirts?|top|clothes|hands|parking|smoking|entry|trespassing|swimming|fishing|diving|exit|\d+)",
    r"no (?:\S+ ){1,2}(?:signs?|allowed)",
    r"forget me nots?|do not (?:enter|disturb|cross|touch|feed)|trick or treat\w*|more or less",
    r"with or without|(?:one|two|three|four|five|\d\d?) or (?:two|three|four|five|six|more|\d\d?)",
    # Photos that are in the picture.
    r"(?:take|takes|taking|looking at|framed|holding|hanging|wall of|posing for) (?:a |the |some )?"
    rf"(?:{'|'.join(PHOTOS | ONE_PHOTO)}|videos?)",
    rf"old (?:{'|'.join(PHOTOS)})(?! (?:of|from|with|in) )|(?:tequila|vodka) shots|shots of tequila",
    # Things that are named after a place or a person.
    r"brussels? sprouts?|(?:yorkshire|boston) terriers?|yorkshire puddings?|canada (?:goose|geese)",
    r"jack russell|union jack|jack o lanterns?|labrador retrievers?|panama hats?|tom cats?|lazy susan",
    r"(?:lima|java) beans?|brazil nuts?|bermuda shorts|california rolls?|plaster of paris|blue jays?",
    r"santa claus|(?:st|saint) bernard|bloody mary|caesar salad|victoria sponge|peter pan|harry potter",
)
"""Regular expressions for words that are never read."""
