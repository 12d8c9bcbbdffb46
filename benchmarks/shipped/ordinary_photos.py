"""Rewrites the shipped statistics of ordinary photos from assorted/train, as a new codebook requires."""

from annotate.codebook import shipped_codebook
from annotate.features.kinds import FEATURE_SETS
from annotate.learning.background_negatives import STATISTICS, write_statistics
from benchmarks.support import arguments
from indexer.training.describing import describe_photos

if __name__ == "__main__":
    photos = sorted(arguments(__doc__).parse_args().data.glob("assorted/train/*.jpg"))
    codebooks = map(shipped_codebook, FEATURE_SETS)
    described = {codebook: list(describe_photos(photos, codebook).photos.values()) for codebook in codebooks}
    STATISTICS.write_bytes(write_statistics(described))
