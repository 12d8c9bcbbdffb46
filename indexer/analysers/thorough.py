"""A closer look at each photo, for small things. It takes far longer than the first, so it is asked for."""

from collections.abc import Sequence
from pathlib import Path

from annotate.codebook import Codebook, needs_model
from annotate.description import Windows
from indexer.analysers.analyser import Analyser, Describer, DuePhoto, Plan, Triage, Version, Wishes

NAME = "thorough"
SIDE = 600
"""A tile's shorter side then has as many pixels as the model takes, in a photo of 3 by 2."""


def _choose(wishes: Wishes) -> str | None:
    """What has been seen stays when it is switched off."""
    key = f"{NAME}-{wishes.chosen['scene']}"
    return key if needs_model(wishes.features) and (wishes.setting(NAME) or key in wishes.earlier) else None


def _load(version: Version, model_dir: Path | None) -> Describer:
    from annotate.features.close_ups import CloseUps

    assert version.codebook
    return CloseUps(version.codebook, model_dir)


def _plan(due: Sequence[DuePhoto], codebook: Codebook, is_on: bool | None) -> list[Plan | None]:
    """Newest first. A video already has many frames to be seen in."""
    return [
        Plan(photo.moment, SIDE) if is_on and photo.kind == "photo" and scenes and scenes[0].windows else None
        for photo, scenes in due
    ]


THOROUGH = Analyser(
    name=NAME,
    activity="looking closer",
    priority=20,
    choose=_choose,
    load=_load,
    triage=Triage(NAME, _plan, Windows().to_bytes()),
    adds_to="scene",
)
