"""From a text to the numbers of its tokens.

SigLIP 2's tokenizer has 256,000 pieces and 580,000 rules for merging them, and loading it whole takes two
seconds and 400 MB. Only pieces that occur in a text can take part in splitting it. So the conversion sorts
the pieces into arrays on disk, and each text gets a tiny tokenizer of its own that gives the same result.
"""

import json
import shutil
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from annotate.siglip.models import ImageTextModel

SPACE = "▁"
"""How a space is written inside a piece."""
LONGEST_PIECE = 16
"""Characters. The few longer pieces are runs of white space, which a text has lost by now."""
BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
"""A character that has no piece is spelt out in these."""


class WholeTokenizer:
    """The published file as it is, for a model with few pieces."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    @staticmethod
    def convert(published: Path, folder: Path) -> None:
        shutil.copyfile(published, folder / "tokenizer.json")


class BytePairTokenizer:
    """Names of special tokens, such as "<eos>", are ordinary text to it."""

    def __init__(self, folder: Path) -> None:
        self._pieces, self._token_ids, self._merges = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in ("pieces", "token_ids", "merges")
        )
        self._merge_results = self._merges[2].astype(np.intp)

    def encode(self, text: str) -> list[int]:
        text = text.replace(" ", SPACE)
        runs = {text[at : at + size] for at in range(len(text)) for size in range(1, LONGEST_PIECE + 1)}
        # A fixed-width string drops the zeros that end it, so a zero is left to be spelt out as a byte.
        wanted = np.array([run for run in (*runs, *BYTE_PIECES) if "\0" not in run], self._pieces.dtype)
        places = np.searchsorted(self._pieces, wanted).clip(max=len(self._pieces) - 1)
        found = np.unique(places[self._pieces[places] == wanted])
        pieces = dict(zip(found.tolist(), self._pieces[found].tolist(), strict=True))
        is_found = np.zeros(len(self._pieces), bool)
        is_found[found] = True
        usable = np.flatnonzero(is_found.take(self._merge_results, mode="wrap"))  # far quicker than `np.isin`
        rules = {
            "type": "BPE",
            "byte_fallback": True,
            "vocab": {piece: number for number, piece in enumerate(pieces.values())},
            "merges": [(pieces[left], pieces[right]) for left, right in self._merges[:2, usable].T.tolist()],
        }
        numbers = Tokenizer.from_str(json.dumps({"model": rules})).compile().encode(text).ids
        return [int(self._token_ids[found[number]]) for number in numbers]

    @staticmethod
    def convert(published: Path, folder: Path) -> None:
        """The pieces in order, their tokens, and the places of each merge's left, right and result."""
        rules = json.loads(published.read_bytes())["model"]
        rules["vocab"]["<0x09>"] = rules["vocab"]["\t"]  # the library wants a piece for every byte
        pieces = sorted(
            piece for piece in rules["vocab"] if len(piece) <= LONGEST_PIECE and "\0" not in piece
        )
        place = {piece: number for number, piece in enumerate(pieces)}
        merges = [(place[a], place[b], place[a + b]) for a, b in rules["merges"] if a + b in place]
        np.save(folder / "pieces.npy", np.array(pieces))
        np.save(folder / "token_ids.npy", np.array([rules["vocab"][piece] for piece in pieces], np.int32))
        np.save(folder / "merges.npy", np.array(merges, np.int32).T.copy())


def tokenizer_type(model: ImageTextModel) -> type[WholeTokenizer | BytePairTokenizer]:
    return BytePairTokenizer if model.tokenizer == "byte pairs" else WholeTokenizer
