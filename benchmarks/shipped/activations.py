"""Measures the activations of the float32 towers, and rewrites the statistics that the int8 layers use.

    python -m benchmarks.shipped.activations --data DIR [--model NAME]

Raise the model's `conversion` in `annotate.siglip.models` after a run whose result is kept.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from annotate.arrays import Array
from annotate.siglip.conversion import STATISTICS
from annotate.siglip.layers import MEASURED
from annotate.siglip.models import DEFAULT_MODEL, MODELS
from annotate.siglip.runtime import onnxruntime
from annotate.siglip.store import prepare_model
from annotate.siglip.towers import TextTower, patches
from benchmarks.support import arguments
from indexer.files.decoding import decode

PHOTOS = 96
WORDS = (
    "cat; receipt; snow; wedding; xylophone; Lisbon; 2019; sunset; pizza; screenshot; blurry; Großmutter; "
    "fire engine; birthday cake; mountain lake; red umbrella; whiteboard with a diagram; night sky"
)
SENTENCES = (
    "two people carrying a canoe down to a river",
    "a bowl of soup and a slice of bread on a wooden table",
    "an old stone bridge in the fog, seen from below",
    "children building a sandcastle while a dog sleeps in the shade of a striped parasol",
    "a crowded station platform at rush hour with a yellow train arriving and a clock that shows ten to nine",
    "close-up of a bee on lavender",
    "a black and white portrait of someone laughing",
    "invoice number 4471 from the garage",
    "",
    "ein kleines Mädchen füttert Enten am Ufer",
    "un marché couvert plein de fruits et de légumes",
    "starý hrad na kopci při západu slunce",
    "кошка спит на подоконнике",
    "رجل يركب دراجة في الشارع",
    "海边的一座白色灯塔",
    "桜の下でお弁当を食べる家族",
    "बाज़ार में एक हाथी",
    "🎂",
    "🏖️ 🐕",
)


def measure(graph: Path, inputs: Iterable[Array]) -> dict[str, Array]:
    model = onnx.load(graph, load_external_data=False)
    names = [node.output[0] for node in model.graph.node if node.output[0].endswith(MEASURED)]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(graph.parent)
    )
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    seen: dict[str, list[Array]] = {name: [] for name in names}
    for one in inputs:
        for name, (value,) in zip(
            names, session.run(names, {model.graph.input[0].name: one[None]}), strict=True
        ):
            seen[name].append(np.stack([value.mean(axis=0), value.min(axis=0), value.max(axis=0)]))
    statistics = {}
    for name, rows in seen.items():
        means, lows, highs = np.stack(rows, axis=1)
        mean = means.mean(axis=0)
        reach = np.maximum(highs.max(axis=0) - mean, mean - lows.min(axis=0))
        statistics[name] = np.stack([mean, reach]).astype(np.float16)
    return statistics


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", choices=MODELS, default=DEFAULT_MODEL.name)
    options = parser.parse_args()
    model = MODELS[options.model]
    files = sorted((options.data / "assorted" / "train").rglob("*.jpg"))
    photos = [decode(files[index]).pixels for index in np.linspace(0, len(files) - 1, PHOTOS, dtype=int)]
    # Libraries hold blank pages and shots of the inside of a pocket, and the sample has neither.
    photos += [np.full((224, 224, 3), level, np.uint8) for level in (0, 255)]
    words = WORDS.split("; ")
    texts = [*words, *(f"a photo of {word}" for word in words), *SENTENCES]
    folder = prepare_model(precision="float32", model=model)
    statistics = measure(folder / "image.onnx", (patches(photo, model) for photo in photos))
    statistics |= measure(folder / "text.onnx", map(TextTower(folder, model).token_vectors, texts))
    np.savez_compressed(model.artefact(STATISTICS), **statistics)


if __name__ == "__main__":
    main()
