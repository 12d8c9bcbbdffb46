"""Runs SigLIP in Transformers for `benchmarks.towers`, from an environment that need not hold Sightwords.

    python towers_reference.py FOLDER REPOSITORY REVISION

FOLDER has photos.npz and texts.json, and gets reference.npz.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import SiglipImageProcessorPil, SiglipModel, SiglipTokenizer


def main(folder: Path, repository: str, revision: str) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = SiglipModel.from_pretrained(repository, revision=revision).eval()
    processor = SiglipImageProcessorPil.from_pretrained(repository, revision=revision)
    tokenizer = SiglipTokenizer.from_pretrained(repository, revision=revision)

    start, photos = time.process_time(), []
    for pixels in np.load(folder / "photos.npz").values():
        seen = model.vision_model(**processor(images=pixels, return_tensors="pt"))
        photos.append(np.vstack([seen.pooler_output.numpy(), seen.last_hidden_state[0].numpy()]))
    middle, texts = time.process_time(), []
    for text in json.loads((folder / "texts.json").read_text()):
        ids = tokenizer(text, padding="max_length", truncation=True).input_ids
        texts.append(model.text_model(torch.tensor([ids])).pooler_output[0].numpy())
    seconds = [(middle - start) / len(photos), (time.process_time() - middle) / len(texts)]
    np.savez(folder / "reference.npz", photos=photos, texts=texts, seconds=seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
