import pytest

from annotate.errors import SightwordsError
from indexer.exchange.tag_table import read_tag_table


def read(tmp_path, text):
    (tmp_path / "tags.csv").write_text(text, encoding="utf-8")
    return read_tag_table(tmp_path / "tags.csv").photos


@pytest.mark.parametrize(
    ("marks", "hidden"),
    [(("yes", "x", "Y", "WAHR", "VRAI", "Sí", "1.0", "✔️"), True), (("", "No", "FALSCH", "0.0", "-"), False)],
)
def test_marks_for_hidden(marks, hidden, tmp_path):
    entries = read(tmp_path, "path;tags;hidden\n" + "".join(f"a.jpg;dog;{mark}\n" for mark in marks))
    assert [entry.hidden for entry in entries] == [hidden] * len(marks)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("path,tags,hidden\na.jpg,,no\nb.jpg,,later\n", 'line 3: "later" under "hidden" is neither'),
        ("path;tags;hidden\na.jpg;dog;cat;yes\n", 'line 2: "cat;yes" under "hidden"'),
        ("path,tags,hidden,Hidden\na.jpg,,yes,\n", 'two columns named "hidden"'),
    ],
)
def test_a_mark_that_is_unclear_is_never_taken_for_no(text, reason, tmp_path):
    with pytest.raises(SightwordsError, match=reason):
        read(tmp_path, text)


def test_a_semicolon_in_a_tag_survives_a_round_trip(library, tmp_path):
    names = ["salt; pepper", "back\\", "a;=1"]
    tokens = [library.corrections.set(name, [2], True) for name in names]
    tokens.append(library.corrections.set("cats; dogs", [2], False))
    library.exchange.export(tmp_path / "out.csv")
    for token in reversed(tokens):
        library.corrections.undo(token)
    library.exchange.import_file(tmp_path / "out.csv")
    photo = library.photos.get(2)
    assert ([tag.name for tag in photo.tags], photo.rejected) == (names, ("cats; dogs",))
