import itertools

import pytest

from annotate.errors import SightwordsError
from annotate.tables import join_list, read_table, split_list

ROWS = [("a, b.jpg", "dog;café"), ("c.jpg", "")]


def read(tmp_path, data):
    (tmp_path / "tags.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_table(tmp_path / "tags.csv", ("path", "tags"))


@pytest.mark.parametrize(
    "data",
    [
        'path,tags\n"a, b.jpg",dog;café\nc.jpg,\n',
        '\ufeff Path , TAGS \r\n "a, b.jpg", dog;cafe\u0301\0 \r\n\r\n,,\r\nc.jpg',
        'sep=;\npath;tags\na, b.jpg;"dog;café"\nc.jpg;\n',
        "path;tags\na, b.jpg;dog;café\nc.jpg;;\n",
        'My "photos\n\n,tags,note,path\n,dog;café,x,"a, b.jpg"\n,tags,note,path\n,,,c.jpg\n',
        "path\ttags\ra, b.jpg\tdog;café\rc.jpg\t\r".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(data, tmp_path):
    assert [(row["path"], row["tags"]) for row in read(tmp_path, data)] == ROWS


def test_rows_know_their_line_and_lose_a_spreadsheets_apostrophe(tmp_path):
    rows = read(tmp_path, "path,tags\n\n\"a\nb\",'=1\nc,'tis\n")
    assert [(row.line, row["tags"]) for row in rows] == [(3, "=1"), (5, "'tis")]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("", "needs a header row with the columns path, tags"),
        ("a.jpg,dog\n", "needs a header"),
        ("path,tags,tags\n", 'two columns named "tags"'),
        ("path,tags\na.jpg,dog,cat\n", "line 2: 3 cells under 2 columns"),
        ('path,tags\na.jpg,"dog\nb.jpg,cat\n', "line 2: a quotation mark is never closed"),
        ("path,tags\na.jpg,café\n".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(data, reason, tmp_path):
    with pytest.raises(SightwordsError, match=reason):
        read(tmp_path, data)


def test_a_list_comes_back_whatever_its_items_hold():
    assert split_list(r"a\b;R\;D;c\\;d") == ["a\\b", "R;D", "c\\", "d"]
    items = ["".join(letters) for letters in itertools.product("a;\\", repeat=3)]
    for pair in itertools.product(items, repeat=2):
        assert split_list(join_list(pair)) == list(pair)
