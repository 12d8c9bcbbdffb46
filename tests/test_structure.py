"""Rules of the architecture that import-linter cannot check."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for package in ("annotate", "indexer", "webapp")
    for path in (ROOT / package).rglob("*.py")
}
HEAVY = {
    "av",
    "cv2",
    "faiss",
    "flask",
    "joblib",
    "onnxruntime",
    "PIL",
    "pydantic",
    "pyvips",
    "rich",
    "scipy",
    "sklearn",
}
SEARCH = """
import sys
from webapp.cli import main

query = 'holiday tag:holiday taken:2015 camera:="Pinhole One"'
main(["search", query, "--library", sys.argv[1]], standalone_mode=False)
print(*{name.partition(".")[0] for name in sys.modules})
"""


def having(pattern, texts=SOURCES):
    return {path for path, text in texts.items() if re.search(pattern, text)}


def test_a_keyword_search_imports_nothing_heavy(library):
    *hits, modules = subprocess.check_output(
        [sys.executable, "-c", SEARCH, library.path], text=True
    ).splitlines()
    assert "ball-0.jpg" in "".join(hits)
    assert HEAVY & set(modules.split()) == set()


def test_the_catalogs_sql_stays_in_its_package():
    with_sql = having(
        r'"(SELECT|INSERT|REPLACE|UPDATE|DELETE FROM|PRAGMA) |catalog\.(read|value|connection)\b'
    )
    outside = {path for path in with_sql if not path.startswith("indexer/catalog/")}
    other_databases = {"indexer/training/description_cache.py", "indexer/files/metadata/apple_photos.py"}
    assert outside == other_databases


def test_no_sql_needs_a_later_sqlite_than_the_oldest_that_is_allowed():
    later = r"\bRETURNING\b|DROP COLUMN|->>|\b(RIGHT|FULL) JOIN\b|\b(iif|unixepoch|concat)\(|\bSTRICT\b"
    scripts = {path.name: path.read_text("utf-8") for path in (ROOT / "indexer").rglob("*.sql")}
    assert having(later) == having(later, scripts) == set()


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for text in SOURCES.values()
        for node in ast.parse(text).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
