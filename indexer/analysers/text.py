"""The text in a photo. Reading takes longer than all else together, so it goes where text is likely."""

import math
from collections.abc import Sequence
from pathlib import Path

from annotate.codebook import Codebook, needs_model
from annotate.text.likelihood import LIKELY, chances_of_text
from annotate.text.transcript import UNREAD, Transcript
from indexer.analysers.analyser import Analyser, Describer, DuePhoto, Plan, Triage, Version, Wishes
from indexer.records import Line, Photo, TextScope

KEY = "text-1"
MOST_PIXELS = 36_000_000
"""Three times a phone's photo, or a screenshot of twelve screens."""
MOST_FRAME_PIXELS = 4_000_000
"""A video has many frames, and those in 4K are too blurred for small print."""
GLANCED_FRAME_PIXELS = 960 * 540
"""Enough for captions and slides. At 1080p a frame without text takes six times as long."""
LONG_SHAPE = 2.5
"""The features see a longer picture so squashed that they cannot be trusted."""


def text_scope(remembered: TextScope | None, features: str | None) -> TextScope:
    """Unless the user has chosen, text is read with the feature set that can tell where it is likely."""
    return remembered or ("likely" if features is None or needs_model(features) else "none")


def _choose(wishes: Wishes) -> str | None:
    """What has been read stays when reading is switched off."""
    is_wanted = text_scope(wishes.setting("text"), wishes.features) != "none"
    return KEY if is_wanted or wishes.earlier else None


def _load(version: Version, model_dir: Path | None) -> Describer:
    from annotate.text.reader import TextReader

    return TextReader()


def _plan(due: Sequence[DuePhoto], codebook: Codebook, wish: TextScope | None) -> list[Plan | None]:
    if (scope := text_scope(wish, codebook.kind)) == "none":
        return [None] * len(due)
    plans: list[Plan | None] = []
    for photo, scenes in due:
        is_long = max(photo.width, photo.height) > LONG_SHAPE * min(photo.width, photo.height)
        chance = max(chances_of_text(codebook, scenes), default=1.0)
        is_always_read = scope == "all" or is_long or photo.metadata.screenshot
        side = _side(photo) if is_always_read or photo.kind == "photo" else _glanced_side(photo)
        plans.append(Plan(chance, side) if is_always_read or chance >= LIKELY else None)
    return plans


def _side(photo: Photo) -> int:
    """By area, so that a tall screenshot keeps its width, and by halves, which a JPEG decodes to directly."""
    divisor, most_pixels = 1, MOST_PIXELS if photo.kind == "photo" else MOST_FRAME_PIXELS
    while photo.width * photo.height > most_pixels * divisor**2:
        divisor *= 2
    return math.ceil(max(photo.width, photo.height) / divisor)


def _glanced_side(video: Photo) -> int:
    scale = min(1, math.sqrt(GLANCED_FRAME_PIXELS / (video.width * video.height)))
    return round(scale * max(video.width, video.height))


TEXT = Analyser(
    name="text",
    activity="reading text",
    priority=10,
    choose=_choose,
    load=_load,
    batch=1,
    triage=Triage("text", _plan, UNREAD, in_full=("all",)),
    lines=lambda record: [Line(text, box) for text, box in Transcript.from_bytes(record).lines],
)
