"""What a photo shows: its visual words, its regions and its embedding, by the library's feature set."""

from annotate.arrays import Array
from annotate.description import Description
from indexer.analysers.analyser import Analyser, choose_codebook, load_extractor


def _embedding(record: bytes) -> Array:
    return Description.from_bytes(record).embedding[None]


SCENE = Analyser(
    name="scene",
    activity="recognising what is shown",
    priority=0,
    choose=lambda wishes: choose_codebook(wishes.features, wishes),
    load=load_extractor,
    vectors=_embedding,
    words=lambda record: Description.from_bytes(record).words,
    windows=lambda record: Description.from_bytes(record).windows.codes,
)
