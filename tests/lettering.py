"""Pictures with known text. Pillow's own font has no accents and no Chinese, so those are drawn by hand."""

from PIL import Image, ImageDraw, ImageFont

STROKES = {
    "中": [(1, 3, 9, 3), (1, 3, 1, 7), (9, 3, 9, 7), (1, 6.5, 9, 6.5), (5, 0, 5, 10)],
    "山": [(5, 0, 5, 9), (1, 3, 1, 9), (9, 3, 9, 10), (1, 9, 9, 9)],
    "日": [(2, 1, 8, 1), (2, 1, 2, 10), (8, 1, 8, 10), (2, 5, 8, 5), (2, 9, 8, 9)],
    "本": [(0.5, 2.5, 9.5, 2.5), (5, 0, 5, 10), (4.8, 2.6, 0.5, 8), (5.2, 2.6, 9.5, 8), (2.8, 7.7, 7.2, 7.7)],
}
"""Straight strokes on a square of 10."""


def write(image, text, left, top, size=24, colour="black"):
    """Returns the box of the line, as fractions of the picture."""
    draw, font, x = ImageDraw.Draw(image), ImageFont.load_default(size), left
    for letter in text:
        if letter in STROKES:
            for x0, y0, x1, y1 in ((each * size / 10 for each in stroke) for stroke in STROKES[letter]):
                draw.line((x + x0, top + y0, x + x1, top + y1), colour, max(1, size // 12))
            x += 1.15 * size
            continue
        draw.text((x, top), plain := letter.replace("é", "e"), colour, font)
        if letter == "é":
            accent = (x + 0.25 * size, top + 0.36 * size, x + 0.4 * size, top + 0.2 * size)
            draw.line(accent, colour, max(1, size // 12))
        x += font.getlength(plain)
    return left / image.width, top / image.height, (x - left) / image.width, 1.2 * size / image.height


def page(*lines, size=(400, 300), letters=24):
    """Black on white. What follows a tab stands at the right, as a price does."""
    image = Image.new("RGB", size, "white")
    for number, line in enumerate(lines):
        for left, text in zip((20, 0.72 * size[0]), line.split("\t"), strict=False):
            write(image, text, left, 20 + 1.6 * letters * number, letters)
    return image
