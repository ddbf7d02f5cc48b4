"""Frames, `update_document` and deleting by query, through every front end."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from laurus_dsl import connect
from laurus_dsl.cli.main import main
from laurus_dsl.errors import DocumentError, EngineError, UsageError
from laurus_shell.cli import main as shell
from support.mcp_clients import in_process

FIELDS = {"t": {"Text": {}}, "n": {"Integer": {}}, "x": {"Float": {}}, "at": {"DateTime": {}}}
VECTOR = {"v": {"Flat": {"dimension": 2}}}


def test_frames(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [1, 2],
            "t": ["tea", None],
            "n": pd.array([2**60 + 1, pd.NA], dtype="Int64"),
            "x": np.array([0.1, np.nan], dtype="float32"),
            "at": pd.to_datetime([datetime(2024, 3, 5, 9), None]).tz_localize("Asia/Tokyo"),
            "v": [np.array([0.5, 1]), None],
        }
    )
    first = {"t": "tea", "n": 2**60 + 1, "x": 0.1, "at": "2024-03-05T00:00:00+00:00", "v": [0.5, 1]}
    polars = pl.from_pandas(frame).with_columns(pl.col("x").fill_null(np.nan))
    with connect(tmp_path) as index:
        index.create_index({"fields": FIELDS | VECTOR})
        for each in (frame, frame.set_index("id"), polars, pa.table(frame)):
            index.put_documents({"1": {}, "2": {"t": "old"}})
            assert index.put_documents(each) == 2
            assert (index.get_documents("1"), index.get_documents("2")) == ([first], [{}])
        index.put_documents(pd.DataFrame({"id": ["3"], "t": [pd.NaT]}))
        assert index.get_documents("3") == [{}]
        with pytest.raises(DocumentError, match="needs an `id` column"):
            index.put_documents(polars.drop("id"))
        with pytest.raises(DocumentError, match=r"Row 1 of the frame.*has no id"):
            index.put_documents(pl.DataFrame({"id": ["a", None]}))


def test_an_update_keeps_the_other_fields(index):
    index.embedders["v"] = lambda texts: [[1, len(text)] for text in texts]
    others = {"p": {"Geo": {}}, "b": {"Bytes": {}}}
    index.create_index({"fields": FIELDS | VECTOR | others})
    index.embed_from("v", ["t"])
    kept = {"x": 393.35362306983956, "p": {"lat": 1.5, "lon": 2.5}, "b": b"\xff"}
    index.put_document("a", {"t": "one", "n": 1, "v": [7, 7], **kept})
    index.update_document("a", {"n": None})
    assert index.get_documents("a") == [{"t": "one", "v": [7, 7], **kept}]
    index.update_document("a", {"t": "three"})
    index.add_document("a", {"t": "four"})
    index.update_document("a", {"n": 5})
    for id, fields, message in [
        ("a", {"t": "x"}, "2 chunks differ in `t`"),
        ("a", {"n": 1.5}, "not a whole number"),
        ("b", {"n": 1}, "does not exist"),
    ]:
        with pytest.raises(DocumentError, match=message):
            index.update_document(id, fields)
    assert sorted(index.get_documents("a"), key=len) == [
        {"t": "four", "n": 5, "v": [1, 4]},
        {"t": "three", "n": 5, "v": [1, 5], **kept},
    ]


def test_deleting_keeps_the_chunks_that_do_not_match(index):
    index.create_index({"fields": FIELDS | VECTOR})
    index.put_documents({"a": {"n": 1}, "b": {"n": 1}, "c": {"n": 2}})
    index.add_documents([("a", {"n": 2, "v": [0.5, 1]}), ("b", {"n": 1})])
    found = index.delete_by_query("n:1", dry_run=True)
    assert (found.count, found.ids, found.chunks_kept) == (3, ["a", "b"], 1)
    for confirm in (False, 1, "yes"):
        with pytest.raises(UsageError, match=r"matches 3 documents.*Nothing was deleted"):
            index.delete_by_query("n:1", confirm=confirm)
    assert index.count("*") == 5
    index.delete_by_query("n:1", confirm=3)
    index.commit()
    assert [index.get_documents(id) for id in "abc"] == [[{"n": 2, "v": [0.5, 1]}], [], [{"n": 2}]]


def test_a_value_that_is_not_stored_is_never_lost(tmp_path):
    with connect(tmp_path) as index:
        index.create_index({"fields": FIELDS | {"s": {"Text": {"stored": False}}}})
        index.add_documents([("a", {"s": "one"}), ("a", {"s": "two"}), ("b", {"s": "three"})])
        with pytest.raises(DocumentError, match="would lose what is not stored: `s`"):
            index.update_document("b", {"n": 1})
        index.update_document("b", {"n": 1, "s": "four"})
        with pytest.raises(DocumentError, match="`a` has chunks that do not match"):
            index.delete_by_query("s:one", confirm=True)
        index.update_field("s", {"Text": {}})
        with pytest.raises(EngineError, match="the matches are not all known"):
            index.delete_by_query("-s:fo*", confirm=True)
        assert (index.count("s:(one two)"), index.count("s:four AND n:1")) == (2, 1)


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with connect(tmp_path / "index") as index:
        index.create_index({"fields": FIELDS})
        index.put_documents({id: {"t": id, "n": n} for n, id in enumerate(("x", "y", "z"))})
    return str(tmp_path / "index")


def contents(directory):
    with connect(directory) as index:
        return {hit.id: hit.fields for hit in index.scan()}


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_the_delete_command(directory, capsys, monkeypatch):
    command = ["delete", "n:>0", "--index-dir", directory]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert main(command) == 2
    assert "matches 2 documents: `y`, `z`" in capsys.readouterr().err
    monkeypatch.setattr("sys.stdin", Keyboard("\ny\n"))
    assert (main(command), len(contents(directory))) == (0, 3)
    assert (main(command), list(contents(directory))) == (0, ["x"])
    assert main(["delete", "t:$t", "--param", "t=x", "--yes", "--index-dir", directory]) == 0
    assert contents(directory) == {}


def test_the_shell(directory):
    assert shell(["--index-dir", directory, "-c", "\\delete n:>0"]) == 2
    lines = ["-c", 'update doc y {"n": 0}', "-c", "\\delete --yes n:>0 OR t:x"]
    assert shell(["--index-dir", directory, *lines]) == 0
    assert contents(directory) == {"y": {"t": "y", "n": 0}}


def test_the_mcp_tools(directory):
    with in_process(connect(directory)) as client:
        client.text("update_document", id="x", document={"n": None})
        found = client.json("delete_by_query", query="n:>0")
        assert (found["matches"], found["deleted"]) == (2, False)
        assert "Nothing was deleted" in client.error("delete_by_query", query="*", confirm_count=2)
        assert client.json("delete_by_query", query="n:>0", confirm_count=2)["deleted"]
    assert contents(directory) == {"x": {"t": "x"}}
