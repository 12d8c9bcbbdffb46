"""The parts of a report: one HTML page that runs and loads nothing. Text is escaped unless it is Markup."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup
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
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = Markup("""
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem } .wide { overflow-x: auto } table { border-collapse: collapse }
th, td { padding: .25rem .7rem; text-align: right; font-variant-numeric: tabular-nums }
th:first-child, td:first-child { text-align: left } tbody tr { border-top: 1px solid #e3e5e8 }
.matrix td { text-align: center; padding: .3rem .45rem; min-width: 1.8rem }
.matrix thead th + th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; padding: .4rem }
.matrix th { font-weight: 500; white-space: nowrap }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem } .figures dt { color: #5b6068 }
.figures dd { margin: 0; font-size: 1.7rem; font-weight: 600 }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(10rem, 1fr)); gap: 1rem }
figure { margin: 0 } figcaption { font-size: 13px; overflow-wrap: anywhere; white-space: pre-line }
figure img { width: 100%; aspect-ratio: 4/3; object-fit: contain; background: #f1f2f4; border-radius: 6px }
""")


def join(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def page(title: str, *sections: str) -> str:
    html = Markup(
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" content="{2}"><title>{0}</title><style>{1}</style></head>'
        "<body><main><h1>{0}</h1>{3}</main></body></html>"
    ).format(title, STYLE, POLICY, join(sections))
    return str(html).encode(errors="replace").decode()  # file names need not be valid text


def section(heading: str, explanation: str, *parts: str) -> Markup:
    return Markup("<section><h2>{}</h2><p>{}</p>{}</section>").format(heading, explanation, join(parts))


def headlines(summary: dict[str, Any]) -> dict[str, Any]:
    return {label: summary[key] for key, label in HEADLINES.items() if summary.get(key) is not None}


def figures(values: Mapping[str, object]) -> Markup:
    """The headline numbers."""
    item = Markup("<div><dt>{}</dt><dd>{}</dd></div>")
    return Markup('<dl class="figures">{}</dl>').format(
        join(item.format(name, _text(value)) for name, value in values.items())
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = join(Markup("<th>{}</th>").format(name) for name in header)
    body = join(
        Markup("<tr>{}</tr>").format(join(Markup("<td>{}</td>").format(_text(cell)) for cell in row))
        for row in rows
    )
    return Markup(
        '<div class="wide"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>'
    ).format(head, body)


def figure(pixels: Pixels, caption: str) -> Markup:
    picture, buffer = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    picture.save(buffer, "JPEG", quality=78)
    return Markup(
        '<figure><img alt="" src="data:image/jpeg;base64,{}"><figcaption>{}</figcaption></figure>'
    ).format(base64.b64encode(buffer.getvalue()).decode(), caption)


def gallery(pictures: Iterable[str]) -> Markup:
    return Markup('<div class="gallery">{}</div>').format(join(pictures))


def left_out(failed: Mapping[Path, str]) -> Markup:
    if not failed:
        return Markup("")
    return section("Left out", "These files were not scored.", table(("file", "reason"), failed.items()))


def _text(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
