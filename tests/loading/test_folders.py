"""A folder of notes: its chunks, and loading it again."""

import random

import pytest

from laurus_dsl import connect
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading import LoadOptions, load_file
from laurus_dsl.loading.chunking import chunks
from support.models import require_model

NOTE = """---
tags: x
---
Intro.

# Bread

```sh
# not a heading
```

Baking
------
Hot oven.
"""


def within(length):
    return lambda heading, text: len(text) <= length


def test_a_note_is_split_at_its_headings():
    assert list(chunks(NOTE, within(1000), markdown=True)) == [
        (1, None, "---\ntags: x\n---\nIntro."),
        (6, "Bread", "# Bread\n\n```sh\n# not a heading\n```"),
        (12, "Baking", "Baking\n------\nHot oven."),
    ]


def test_a_long_section_is_split_at_paragraphs_first():
    found = chunks("a b\nc\n\nd\n\ne f g h i j. k l", within(12), markdown=False)
    assert [(each.line, each.text) for each in found] == [
        (1, "a b\nc\n\nd"),
        (6, "e f g h i j."),
        (6, "k l"),
    ]


def test_chunks_fit_and_lose_nothing():
    rng = random.Random(1)
    pieces = ["\n", "\n\n", "# ", "```", "---\n", " ", ". ", "word", "語" * 30, "\x0c", "\u2028"]
    for _ in range(200):
        note = "".join(rng.choices(pieces, k=rng.randint(0, 40)))
        found = list(chunks(note, within(20), markdown=True))
        assert "".join("".join(each.text for each in found).split()) == "".join(note.split())
        for line, _, text in found:
            assert len(text) <= 20 and text.split("\n")[0] in note.split("\n")[line - 1]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "notes"
    for name, text in {
        "a.md": "\ufeff# One\r\nfirst\r\n# Two\r\nsecond\r\n",
        "sub/b.txt": "# plain",
        "sub/c.md": "third",
        ".git/d.md": "hidden",
        "e.png": "picture",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def stored(index):
    return sorted((hit.id, hit.fields["line"], hit.fields["text"]) for hit in index.scan())


def test_loading_again_embeds_only_what_changed(index, folder):
    embedded = []
    index.embedders["v"] = lambda texts: embedded.extend(texts) or [[1, len(t)] for t in texts]
    load_file(index, folder, LoadOptions(embed={"v": ["text"]}))
    assert stored(index) == [
        ("a.md", 1, "# One\nfirst"),
        ("a.md", 3, "# Two\nsecond"),
        ("sub/b.txt", 1, "# plain"),
        ("sub/c.md", 1, "third"),
    ]
    assert load_file(index, folder).stored == 0
    index.put_document("other", {"text": "not from the folder", "line": 0})
    (folder / "a.md").write_text("# One\nnew\n\n# Two\nsecond\n")
    (folder / "sub/b.txt").unlink()
    (folder / "sub/c.md").write_text("")
    embedded.clear()
    summary = load_file(index, folder).summary()
    assert "Files: 2 changed" in summary and "`sub/b.txt`. Pass --prune" in summary
    assert set(embedded) - {"dimension"} == {"# One\nnew"}
    assert sorted(chunk["v"] for chunk in index.get_documents("a.md")) == [[1, 9], [1, 12]]
    load_file(index, folder, LoadOptions(prune=True, dry_run=True))
    assert index.get_documents("sub/b.txt")
    load_file(index, folder, LoadOptions(prune=True))
    assert [each[:2] for each in stored(index)] == [("a.md", 1), ("a.md", 4), ("other", 0)]


def test_a_bad_file_is_named_and_never_pruned(load, folder):
    load_file(load.index, folder)
    (folder / "sub/c.md").write_bytes("café".encode("cp1252"))
    with pytest.raises(DocumentError, match=r"(?s)sub/c.md is not UTF-8.*Nothing was stored"):
        load_file(load.index, folder)
    with pytest.raises(UsageError, match="--new-ids does not apply"):
        load_file(load.index, folder, LoadOptions(new_ids=True))
    load_file(load.index, folder, LoadOptions(skip_bad_rows=True, prune=True))
    assert load["sub/c.md"]["text"] == "third"


def test_chunks_fit_the_real_model(tmp_path, folder):
    (folder / "long.md").write_text("# Antidisestablishmentarianism\n\n" + "A cat sat. " * 150)
    with connect(tmp_path / "index", embedders={"v": require_model()}) as index:
        report = load_file(index, folder, LoadOptions(embed={"v": ["heading", "text"]}))
        assert report.texts_cut == 0
        assert 3 <= len(index.get_documents("long.md")) <= 4
