"""Seeded pictures with known content: a sky over grass, with one thing in front."""

import os
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw

THINGS = ("ball", "fence", "kite")
LABELS = ("void", "sky", "grass", *THINGS)


def paint(thing="ball", seed=0, size=(320, 240)):
    """The pixels, and a mask that indexes LABELS. Each seed has marks of its own for keypoints."""
    rng = np.random.default_rng([seed, THINGS.index(thing)])
    width, height = size
    horizon = int(height * rng.uniform(0.4, 0.55))
    pixels = np.empty((height, width, 3))
    pixels[:horizon] = np.linspace((90, 150, 235), (170, 205, 245), horizon)[:, None]
    pixels[horizon:] = rng.normal((60, 140, 50), 18, (height - horizon, width, 3))
    labels = np.full((height, width), LABELS.index("grass"), np.uint8)
    labels[:horizon] = LABELS.index("sky")

    radius = min(size) * rng.uniform(0.28, 0.34)
    x, y = rng.uniform(radius, width - radius), rng.uniform(radius, height - radius)
    outline = Image.new("1", size)
    draw = ImageDraw.Draw(outline)
    if thing == "ball":
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), 1)
    elif thing == "fence":
        draw.rectangle((x - radius, y - radius, x + radius, y + radius), 1)
    else:
        draw.polygon([(x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)], 1)
    colour = np.array({"ball": (215, 40, 40), "fence": (140, 95, 50), "kite": (245, 215, 40)}[thing])
    surface = Image.new("RGB", size, tuple(colour))
    draw = ImageDraw.Draw(surface)
    if thing == "fence":
        for left in range(0, width, 10):
            draw.rectangle((left, 0, left + 3, height), tuple(colour // 2))
    for _ in range(70):
        centre = rng.uniform(-radius, radius, 2) + np.array([x, y])
        corners = centre + rng.uniform(-0.17, 0.17, (3, 2)) * radius
        shade = np.clip(colour * rng.uniform(0.3, 1.2) + rng.uniform(0, 70), 0, 255).astype(int)
        draw.polygon([tuple(corner) for corner in corners], tuple(shade))
    inside = np.asarray(outline)
    pixels[inside], labels[inside] = np.asarray(surface)[inside], LABELS.index(thing)
    return pixels.clip(0, 255).astype(np.uint8), labels


def save_photo(
    path, thing="ball", seed=0, *, size=(320, 240), taken=None, camera=None, keywords=(), mtime=None
):
    """Write a painted photo. `taken` is as EXIF has it: "2019:06:30 12:00:00"."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    if camera:
        exif[ExifTags.Base.Model] = camera
    if keywords:
        exif[ExifTags.Base.XPKeywords] = ";".join(keywords).encode("utf-16-le")
    Image.fromarray(paint(thing, seed, size)[0]).save(path, quality=90, exif=exif)
    if mtime is not None:
        os.utime(path, (mtime, mtime))
    return path


def save_labelled(folder, seeds):
    """A folder that is both LABELS (tags.csv) and MASKS, with a photo of each thing for each seed."""
    folder = Path(folder)
    (folder / "masks").mkdir(parents=True)
    rows = ["path,tags"]
    for thing in THINGS:
        for seed in seeds:
            save_photo(folder / "images" / f"{thing}-{seed}.jpg", thing, seed)
            mask = Image.fromarray(paint(thing, seed)[1])
            mask.putpalette(bytes(range(256)) * 3)
            mask.save(folder / "masks" / f"{thing}-{seed}.png")
            rows.append(f"images/{thing}-{seed}.jpg,sky;grass;{thing}")
    (folder / "tags.csv").write_text("\n".join(rows) + "\n")
    (folder / "labelmap.txt").write_text("\n".join(LABELS) + "\n")
    return folder
