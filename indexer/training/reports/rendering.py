"""Fills a report's template. A report is one HTML file, with its pictures inside it."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from annotate.arrays import Pixels

PICTURE_SIDE = 220
HEADLINES = {
    "photos": "Photos",
    "accuracy": "Accuracy",
    "tagged_rightly": "Tagged rightly",
    "others_untagged": "Other photos left untagged",
    "mean_f1": "Mean F1",
    "mean_pixel_f1": "Mean F1 by pixel",
    "mean_average_precision": "Mean average precision",
}

_templates = Environment(
    loader=PackageLoader("indexer.training.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["rounded"] = lambda value: f"{value:.3f}" if isinstance(value, float) else value


def render_report(template: str, **context: Any) -> str:
    html = _templates.get_template(template).render(context)
    return html.encode(errors="replace").decode()  # file names need not be valid text


def headlines(summary: dict[str, Any]) -> dict[str, Any]:
    return {label: summary[key] for key, label in HEADLINES.items() if summary.get(key) is not None}


def data_url(pixels: Pixels) -> str:
    picture, buffer = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    picture.save(buffer, "JPEG", quality=78)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
