"""The real networks, on painted text."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from annotate.text import reader as reading
from annotate.text.reader import TextReader
from annotate.text.transcript import UNREAD, Transcript
from tests.lettering import page, write
from tests.painting import paint

RECEIPT = ("Corner Bakery", "Rye bread\t4.20", "Walnut cake\t186.30", "Total\t190.50")
AS_READ = [line.replace("\t", " ") for line in RECEIPT]


@pytest.fixture(scope="module")
def read():
    reader = TextReader()
    return lambda image: dict(reader.read(np.asarray(image)).lines)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 9])
def test_a_page_reads_the_same_however_it_is_turned(read, degrees):
    turned = page(*RECEIPT).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert list(read(turned)) == AS_READ


def test_a_line_has_its_place_in_the_photo(read):
    image = Image.fromarray(paint("kite", size=(480, 320))[0])
    box = write(image, "Harbour Road", 250, 10, 28)
    assert read(image)["Harbour Road"] == pytest.approx(box, abs=0.03)


@pytest.mark.parametrize(("letters", "degrees"), [(16, 0), (20, 0), (20, 90)])
def test_a_line_that_leaves_a_trace_along_a_part_of_itself_is_read_whole(read, letters, degrees):
    image = Image.new("RGB", (2560, 1600), "white")
    ImageDraw.Draw(image).text(
        (100, 100), "Harbour ferry leaves at noon", "black", ImageFont.load_default(letters)
    )
    assert list(read(image.rotate(degrees, expand=True))) == ["Harbour ferry leaves at noon"]


def test_accents_and_chinese(read):
    assert list(read(page("Café Déjeuner", "日本中山", letters=40))) == ["Café Déjeuner", "日本中山"]


def test_columns_are_read_one_after_the_other(read):
    image = Image.new("RGB", (640, 160), "white")
    lines = [
        "The ferry leaves at noon",
        "from the northern pier",
        "Tickets are sold on board",
        "and at the kiosk",
    ]
    for number, line in enumerate(lines):
        write(image, line, 20 + 330 * (number // 2), 20 + 30 * (number % 2), 20)
    assert list(read(image)) == lines


def test_small_print_in_a_12_megapixel_photo(read):
    image = Image.new("RGB", (4000, 3000), (225, 220, 210))
    lines = ["Serial number KX48213", "Made in Portugal", "Keep away from water"]
    for number, line in enumerate(lines):
        write(image, line, 2600, 2100 + 24 * number, 16)
    write(image, "FRAGILE", 200, 300, 700)
    assert list(read(image)) == ["FRAGILE", *lines]


def test_a_small_label_on_boards_whose_grain_looks_like_print(read):
    grain = np.random.default_rng(0).normal(130, 25, (750, 8)).clip(0, 255).astype(np.uint8)
    image = Image.fromarray(grain).resize((4000, 3000), Image.Resampling.BICUBIC).convert("RGB")
    image.paste("white", (2500, 1900, 2740, 1980))
    lines = ["harbour station ticket", "winter market coffee"]
    for number, line in enumerate(lines):
        write(image, line, 2512, 1912 + 18 * number, 12)
    assert list(read(image)) == lines


def test_a_tall_screenshot_loses_no_line_where_it_is_cut_into_tiles(read):
    image = Image.new("RGB", (200, 2800), (20, 20, 28))
    tops = [10, 890, 915, 940, 1845, 1870, 2770]
    for top in tops:
        write(image, f"Message {top}", 10, top, 18, "white")
    assert list(read(image)) == [f"Message {top}" for top in tops]


@pytest.mark.parametrize("size", [(320, 240), (1, 1), (8, 8), (3, 900), (900, 9)])
def test_a_picture_without_text_has_no_lines(read, size):
    assert read(Image.fromarray(paint("fence")[0]).resize(size)) == {}


def test_the_work_on_one_picture_is_bounded_and_the_largest_print_comes_first(read, monkeypatch):
    monkeypatch.setattr(reading, "MOST_LENGTH", 1)
    image = page(*RECEIPT)
    write(image, "PAID", 100, 200, 60)
    assert list(read(image)) == ["PAID"]


def test_a_transcript_is_stored_whole():
    transcript = Transcript((('发票 "190,50" €', (0.1, 0.25, 0.5, 0.125)),))
    assert Transcript.from_bytes(transcript.to_bytes()) == transcript
    assert Transcript.from_bytes(UNREAD) == Transcript()
    assert Transcript().to_bytes() != UNREAD
