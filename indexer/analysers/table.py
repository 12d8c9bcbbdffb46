"""Every analyser. Passes, indexes and the status all follow this table."""

from indexer.analysers.keypoints import KEYPOINTS
from indexer.analysers.scene import SCENE
from indexer.analysers.text import TEXT
from indexer.analysers.thorough import THOROUGH

ANALYSERS = {analyser.name: analyser for analyser in (SCENE, KEYPOINTS, TEXT, THOROUGH)}
FIRST_PRIORITY = min(analyser.priority for analyser in ANALYSERS.values())
"""That of the pass which every new file goes through."""
