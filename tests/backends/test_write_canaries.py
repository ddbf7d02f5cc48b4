"""The raw engine still has each defect that our writes work round."""

import shutil

import laurus
import pytest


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
