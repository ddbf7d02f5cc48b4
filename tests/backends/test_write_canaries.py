"""The raw engine still has each defect that our writes work round."""

import random
import shutil

import laurus
import pytest

from laurus_dsl.engines.laurus.companions import survives_storage


def raw_index(directory, fields):
    return laurus.Index(str(directory), schema=laurus.Schema.from_toml(fields))


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        pytest.param("[fields.f.Bytes]", b"hello", id="stored-bytes"),
        pytest.param("[fields.f.Flat]\ndimension = 2", [1.0, 2.0], id="vectors-only"),
    ],
)
def test_a_segment_cannot_be_read_back(tmp_path, fields, value):
    engine = raw_index(tmp_path, fields)
    engine.put_documents([(id, {"f": value}) for id in "abcdefgh"])
    engine.commit()
    with pytest.raises((OSError, RuntimeError)):
        engine.search('(-_id:"")')


def test_log_restart(tmp_path):
    engine = raw_index(tmp_path / "live", "[fields.f.Text]")
    engine.put_document("old", {"f": "word"})
    engine.commit()
    engine.reload()
    engine.put_document("new", {"f": "word"})
    # A copy of an open index is what a crash leaves.
    shutil.copytree(tmp_path / "live", tmp_path / "crashed", ignore=lambda *_: ["engine.lock"])
    assert [row.id for row in laurus.Index(str(tmp_path / "crashed")).search("f:word")] == ["old"]


def test_rounded_floats(tmp_path):
    """The engine changes the floats that we expect it to, and no others."""
    rng = random.Random(1)
    numbers = [round(rng.uniform(-1e3, 1e3), rng.randrange(20)) for _ in range(1500)]
    numbers += [rng.random() * 10 ** rng.randrange(-30, 30) for _ in range(1500)]
    numbers += [float(rng.randrange(10**16)) for _ in range(500)]
    engine = raw_index(tmp_path, "[fields.f.Float]")
    engine.put_documents([(str(n), {"f": number}) for n, number in enumerate(numbers)])
    engine.commit()
    stored = {int(row.id): row.document["f"] for row in engine.search('(-_id:"")', limit=9999)}
    changed = [number for n, number in enumerate(numbers) if stored[n] != number]
    assert changed and not any(map(survives_storage, changed))


def test_drifting_stats(tmp_path):
    engine = raw_index(tmp_path, "[fields.f.Text]")
    engine.put_documents([(f"d{n}", {}) for n in range(400)])
    for n in range(131):
        engine.commit()
        engine.put_documents([(f"d{(n * 7 + k * 50) % 400}", {}) for k in range(3)])
    engine.commit()
    assert engine.stats()["document_count"] != 400


def test_torn_commit(tmp_path):
    """The list of deleted documents is rewritten in place, so a kill can leave it empty."""
    engine = raw_index(tmp_path, "[fields.f.Text]")
    engine.put_documents([(id, {}) for id in "abc"])
    engine.commit()
    engine.delete_documents("a")
    engine.commit()
    (deleted,) = tmp_path.rglob("*.delmap")
    with deleted.open("rb") as same_file:
        before = deleted.read_bytes()
        engine.delete_documents("b")
        engine.commit()
        assert same_file.read() != before
