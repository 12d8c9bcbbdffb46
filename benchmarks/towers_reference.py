"""Runs SigLIP in Transformers for `benchmarks.towers`, from an environment that need not hold Sightwords.

    python towers_reference.py FOLDER REPOSITORY REVISION

FOLDER has photos.npz, texts.json and more_texts.json, which are only tokenised, and gets reference.npz.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, SiglipImageProcessorPil, SiglipModel


def main(folder: Path, repository: str, revision: str) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = SiglipModel.from_pretrained(repository, revision=revision).eval()
    processor = SiglipImageProcessorPil.from_pretrained(repository, revision=revision)
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)

    start, photos = time.process_time(), []
    for pixels in np.load(folder / "photos.npz").values():
        seen = model.vision_model(**processor(images=pixels, return_tensors="pt"))
        photos.append(np.vstack([seen.pooler_output.numpy(), seen.last_hidden_state[0].numpy()]))

    def token_ids(file_name: str) -> list[list[int]]:
        """The model's card asks for lower case and 64 tokens, which its tokenizer does not see to."""
        texts = [text.lower() for text in json.loads((folder / file_name).read_text())]
        ids: list[list[int]] = tokenizer(
            texts, padding="max_length", max_length=64, truncation=True
        ).input_ids
        return ids

    middle = time.process_time()
    texts = [
        model.text_model(torch.tensor([ids])).pooler_output[0].numpy() for ids in token_ids("texts.json")
    ]
    seconds = [(middle - start) / len(photos), (time.process_time() - middle) / len(texts)]
    np.savez(
        folder / "reference.npz",
        photos=photos,
        texts=texts,
        token_ids=token_ids("more_texts.json"),
        seconds=seconds,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
