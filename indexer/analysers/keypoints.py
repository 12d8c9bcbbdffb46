"""The details by which the very same object, or a copy of the photo, is found."""

from indexer.analysers.analyser import Analyser, choose_codebook, load_extractor

KEYPOINTS = Analyser(
    name="keypoints",
    activity="finding details for search by example",
    priority=0,
    choose=lambda wishes: choose_codebook("keypoints", wishes),
    load=load_extractor,
    on_thumbnails=True,
    has_keypoints=True,
)
