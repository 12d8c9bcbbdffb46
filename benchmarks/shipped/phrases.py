"""Rewrites the shipped vectors of the concept list's phrases, as a change to the list requires."""

from annotate.concepts.concept_list import read_concept_list
from annotate.features.phrases import write_shipped_phrases
from annotate.siglip.models import MODELS
from annotate.siglip.towers import TextTower

if __name__ == "__main__":
    for model in MODELS.values():
        write_shipped_phrases(model, read_concept_list().phrases, TextTower(None, model).embed)
