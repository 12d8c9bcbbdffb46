"""Rewrites the shipped probe that says which photos are likely to hold text, as a new codebook requires.

Its teacher is the reader, so no label is used. It never sees the halves of `everyday` and `text` that
benchmarks.text reports on.
"""

from annotate.codebook import shipped_codebook
from annotate.text.likelihood import PROBE, fit_probe
from annotate.text.reader import TextReader
from benchmarks.labelled import everyday
from benchmarks.support import arguments
from indexer.files.decoding import decode
from indexer.training.describing import describe_photos

SHORTEST_LINE = 3
"""Letters and digits. Shorter lines are too often wheels or windows."""


def boxes_of_words(lines):
    return [box for text, box in lines if sum(map(str.isalnum, text)) >= SHORTEST_LINE]


def teaching_photos(data):
    others = [*data.glob("buildings/**/*.jpg"), *data.glob("assorted/train/*.jpg")]
    return [*everyday(data).development.paths, *sorted(others)]


if __name__ == "__main__":
    codebook, reader = shipped_codebook("full"), TextReader()
    described = describe_photos(teaching_photos(arguments(__doc__).parse_args().data), codebook).photos
    examples = [
        (description, boxes_of_words(reader.read(decode(path, 1024).pixels).lines))
        for path, description in described.items()
    ]
    PROBE.write_bytes(fit_probe(codebook, examples))
