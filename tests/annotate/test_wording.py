import pytest

from annotate.wording import forms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße", ["strasse"]),
        ("Zu\u0308rich ZÜRICH", ["zurich", "zurich"]),
        ("Tromsø, Łódź", ["tromso", "lodz"]),
        ("C++ C# dog+cat", ["c++", "c#", "dog", "cat"]),
        ("IMG_1234.JPG", ["img", "1234", "jpg"]),
        ("Italy2019 D90 3fa9bee0", ["italy", "2019", "d90", "3fa9bee0"]),
        ("東京タワー", ["東", "京", "タ", "ワ", "ー"]),
        ("दिल्ली", ["दिल्ली"]),
        ("the X", ["the", "x"]),
        ("caf\udce9 🐕", ["caf", "🐕"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "pair",
    ["dog dogs", "puppy puppies", "cookie cookies", "beach beaches", "horse horses", "bus buses", "ski skis",
     "tomato tomatoes", "photo photos", "child children", "person people", "leaf leaves", "sky skies"],
)  # fmt: skip
def test_singular_and_plural_find_each_other(pair):
    singular, plural = pair.split()
    assert plural in forms(singular)
    assert singular in forms(plural)


@pytest.mark.parametrize("pair", ["new news", "car cares", "build building", "gras grass", "mar mars"])
def test_unrelated_words_stay_apart(pair):
    one, other = pair.split()
    assert other not in forms(one)
    assert one not in forms(other)
