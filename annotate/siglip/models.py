"""The image-text models that Sightwords can run. Everything that differs between them is in this table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from annotate.errors import SightwordsError

SHIPPED = Path(__file__).parent / "shipped"
Precision = Literal["int8", "gpu", "float32"]
"""CUDA has no kernel for the int8 layers, so "gpu" adds a float32 image tower. "float32" is a baseline."""


@dataclass(frozen=True, eq=False)
class ImageTextModel:
    name: str
    """A codebook says by this name which model its words belong to."""
    title: str
    repository: str
    revision: str
    sha256: Mapping[str, str]
    """Of each published file that is needed."""
    sizes: Mapping[str, int]
    """Of the same files, in bytes."""
    conversion: int
    """Rises whenever the graphs or their statistics change, so that an older conversion is not used."""
    resampling: Literal["BICUBIC", "BILINEAR"]
    """Pillow's name for the filter that shrank the photos on which the model was trained."""
    tokenizer: Literal["unigram", "byte pairs"]
    padding_token: int

    @property
    def build(self) -> str:
        """The name of its conversion."""
        return f"{self.name}-{self.revision[:7]}-{self.conversion}"

    def artefact(self, file_name: str) -> Path:
        """A shipped file that was measured or fitted with this model, and means nothing with another."""
        return SHIPPED / self.name / file_name

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """A model that is sent to a worker process arrives as that process's own row of the table."""
        return model_named, (self.name,)


SIGLIP_1 = ImageTextModel(
    name="siglip",
    title="SigLIP",
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    sha256={
        "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
        "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    },
    sizes={"tokenizer.json": 2_399_357, "model.safetensors": 812_672_320},
    conversion=1,
    resampling="BICUBIC",
    tokenizer="unigram",
    padding_token=1,
)
"""The model of release 0.1.0, for the libraries, codebooks and model files that were made with it."""

SIGLIP_2 = ImageTextModel(
    name="siglip2",
    title="SigLIP 2",
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    sha256={
        "tokenizer.json": "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
        "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    },
    sizes={"tokenizer.json": 34_363_039, "model.safetensors": 1_500_800_904},
    conversion=2,
    resampling="BILINEAR",
    tokenizer="byte pairs",
    padding_token=0,
)

MODELS = {model.name: model for model in (SIGLIP_1, SIGLIP_2)}
DEFAULT_MODEL = SIGLIP_2
"""The model of the shipped codebook, and of any that is trained now."""


def model_named(name: str) -> ImageTextModel:
    if name not in MODELS:
        raise SightwordsError(f"The image-text model {name!r} needs a newer Sightwords. Upgrade to use it.")
    return MODELS[name]
