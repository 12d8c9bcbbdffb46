"""SigLIP's two towers. Their embeddings share one space, where the cosine says how well a text fits."""

import os
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels, unit_rows
from annotate.siglip.models import DEFAULT_MODEL, ImageTextModel
from annotate.siglip.runtime import onnxruntime
from annotate.siglip.store import prepare_model
from annotate.siglip.tokenising import tokenizer_type

DIMENSIONS = 768
GRID = 14
PATCH = 16
TEXT_TOKENS = 64
END_OF_TEXT = 1
LONGEST_TEXT = 2000
"""Characters. The 64 tokens are used up well before, and the tokenizer would read all the rest."""
UNSEEN = -1e4
"""Added to an attention logit, it hides the token."""
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
GPU_BATCH = 32
TEXT_THREADS = 2
"""A person waits for each phrase. The embedding is the same on any number of threads."""


@cache
def saturates(folder: Path) -> bool:
    """Whether this processor's int8 kernel overflows, as it does on x86 without VNNI.

    The runtime does not say which kernel it chose, so this gives it a sum of the largest products.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    probe = onnxruntime.InferenceSession(folder / "probe.onnx", options, providers=[CPU])
    (means,) = probe.run(None, {"ones": np.ones((TEXT_TOKENS, DIMENSIONS), np.float32)})
    return not np.allclose(means, 1, atol=1e-3)


class _Network:
    """One graph. Photos run side by side in workers, on one thread each, which beats sharing cores."""

    def __init__(self, path: Path, gpu: bool = False, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # A thread that sleeps between operators wakes too late, and one that spins on halves a busy core.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "30")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if saturates(path.parent):
            # Unsigned weights: the same arithmetic, exact on every processor, at half the speed.
            options.add_session_config_entry("session.x64quantprecision", "1")
        if gpu:
            onnxruntime.preload_dlls()
        self._session = onnxruntime.InferenceSession(
            path,
            options,
            providers=[CUDA, CPU] if gpu else [CPU],
            # The fused kernel takes twice as long as the addition and the norm apart.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._inputs = [declared.name for declared in self._session.get_inputs()]
        # int8 layers scale each batch as a whole, so only batches of one leave a result to its own input.
        self.batch = GPU_BATCH if CUDA in self._session.get_providers() else 1

    def run(self, *inputs: Array) -> Array:
        result: Array = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]
        return result


def _on_gpu(path: Path) -> _Network | None:
    """None where CUDA does not start: the runtime has said why, and int8 is the faster on a processor."""
    if not (path.exists() and CUDA in onnxruntime.get_available_providers()):
        return None
    with redirect_stdout(sys.stderr):  # the runtime prints its complaints where --json promises one value
        network = _Network(path, gpu=True)
    return network if network.batch == GPU_BATCH else None


class ImageTower:
    def __init__(self, model_dir: Path | None = None, model: ImageTextModel = DEFAULT_MODEL) -> None:
        self.model = model
        folder = prepare_model(model_dir, model=model)
        self._tower = _on_gpu(folder / "image-gpu.onnx") or _Network(folder / "image.onnx")
        self._head = _Network(folder / "pooling.onnx")

    @property
    def batch(self) -> int:
        """How many photos the model takes at once."""
        return self._tower.batch

    def tokens(self, photos: Sequence[Pixels]) -> Array:
        """(photos, GRID, GRID, DIMENSIONS): what the model sees in each patch."""
        tokens = np.empty((len(photos), GRID * GRID, DIMENSIONS), np.float32)
        for start in range(0, len(photos), self.batch):
            chosen = slice(start, start + self.batch)
            tokens[chosen] = self._tower.run(
                np.stack([patches(photo, self.model) for photo in photos[chosen]])
            )
        return tokens.reshape(-1, GRID, GRID, DIMENSIONS)

    def pool(self, tokens: Array, shares: Array | None = None) -> Array:
        """Unit embeddings from one photo's tokens: of the whole, then of each (GRID, GRID) of `shares`.

        The head sees a region as one token, its mean. Given the region's own tokens, it would attend to
        the few that carry the photo's main subject, and find a cow in the sky above one.
        """
        rows = tokens.reshape(-1, DIMENSIONS)
        weights = np.zeros((0, len(rows)), np.float32) if shares is None else shares.reshape(-1, len(rows))
        means = weights @ rows / weights.sum(axis=1, keepdims=True)
        reader = np.concatenate([np.zeros(len(rows)), 1 + np.arange(len(means))])
        biases = np.where(reader == np.arange(1 + len(means))[:, None], 0, UNSEEN).astype(np.float32)
        return unit_rows(self._head.run(np.concatenate([rows, means], dtype=np.float32), biases))

    def embed(self, photos: Sequence[Pixels]) -> Array:
        """(photos, DIMENSIONS) unit rows."""
        rows = [self.pool(tokens) for tokens in self.tokens(photos)]
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)


class TextTower:
    def __init__(
        self,
        model_dir: Path | None = None,
        model: ImageTextModel = DEFAULT_MODEL,
        threads: int = TEXT_THREADS,
    ) -> None:
        self.model = model
        folder = prepare_model(model_dir, model=model)
        self._tower = _Network(folder / "text.onnx", threads=min(threads, os.cpu_count() or 1))
        self._token_vectors = np.load(folder / "token_vectors.npy", mmap_mode="r")
        self._tokenizer = tokenizer_type(model)(folder)

    def token_ids(self, text: str) -> list[int]:
        """Lower-cased, and cut or padded to TEXT_TOKENS, as in the model's training. Accents are kept."""
        encodable = text[:LONGEST_TEXT].encode(errors="ignore").decode()
        plain = " ".join(unicodedata.normalize("NFC", encodable).lower().split())
        ids = self._tokenizer.encode(plain)[: TEXT_TOKENS - 1]
        return [*ids, END_OF_TEXT] + [self.model.padding_token] * (TEXT_TOKENS - 1 - len(ids))

    def token_vectors(self, text: str) -> Array:
        """(TEXT_TOKENS, DIMENSIONS): the tower's input."""
        return np.asarray(self._token_vectors[self.token_ids(text)], np.float32)

    def embed(self, texts: Sequence[str]) -> Array:
        """(texts, DIMENSIONS) unit rows."""
        rows = [self._tower.run(self.token_vectors(text)[None]) for text in texts]
        return unit_rows(np.reshape(rows, (-1, DIMENSIONS)))


def patches(pixels: Pixels, model: ImageTextModel) -> Array:
    """(GRID * GRID, PATCH * PATCH * 3) in -1..1, squashed square as in the model's training."""
    from PIL import Image

    square = np.asarray(
        Image.fromarray(pixels).resize((GRID * PATCH,) * 2, Image.Resampling[model.resampling])
    )
    cut = square.reshape(GRID, PATCH, GRID, PATCH * 3).swapaxes(1, 2).reshape(GRID * GRID, -1)
    return cut.astype(np.float32) / 127.5 - 1
