"""Whole loads: the command, both backends, embedding, round trips and failures midway."""

import io
import signal
import subprocess
from pathlib import Path

import pytest

from laurus_dsl.cli.main import main
from laurus_dsl.embedding import DEFAULT_MODEL
from laurus_dsl.errors import LaurusError, UsageError
from laurus_dsl.exporting.export import export
from laurus_dsl.index import store
from laurus_dsl.index.opening import connect
from laurus_dsl.loading import LoadOptions, load_file, load_stream, storing
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.model import Schema
from support.models import require_model
from support.programs import DSL
from support.servers import LaurusServer, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
PEAKS = str(EXAMPLES / "data" / "peaks.csv")


def numbered(count):
    return io.BytesIO(("id,n\n" + "".join(f"d{n},{n}\n" for n in range(count))).encode())


def test_the_example(kind, tmp_path, capsys):
    schema = ["--schema", str(EXAMPLES / "schemas" / "peaks.toml")]
    points = ["--point", "location=lat,lon", "--point", "position=lat,lon,elevation"]
    with serving(kind, tmp_path / "index") as target:
        where = "--index-dir" if kind == "embedded" else "--endpoint"
        assert main(["load", PEAKS, where, target, *schema, *points]) == 0
        assert "Stored 8 documents" in capsys.readouterr().out
        with connect(target) as index:
            for query, found in {
                "country:NA": "brandberg",
                "volcano:true AND first_ascent:1889": "kilimanjaro",
                "position:geo3d_distance(wgs84(35.36, 138.73, 3776), 1km)": "fuji",
            }.items():
                assert [hit.id for hit in index.search(query).hits] == [found]


def test_a_dry_run_prints_a_schema_that_loads(tmp_path, capsys):
    where = ["--index-dir", str(tmp_path / "index")]
    assert main(["load", PEAKS, *where, "--dry-run"]) == 0
    (tmp_path / "schema.json").write_text(capsys.readouterr().out)
    assert not (tmp_path / "index").exists()
    assert main(["load", PEAKS, *where, "--schema", str(tmp_path / "schema.json")]) == 0
    assert "Inferred" not in capsys.readouterr().out


def test_standard_input(tmp_path):
    command = [DSL, "load", "-", "--index-dir", tmp_path, "--id", "k"]
    done = subprocess.run(command, input=b"k,n\na,1\n", capture_output=True, check=True)
    assert b"Stored 1 document from standard input" in done.stdout
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["missing.csv"], 2, "Cannot read missing.csv"),
        ([PEAKS, "--id", "nmae"], 2, "Did you mean `name`"),
        ([PEAKS, "--point", "p"], 2, "--point takes"),
        ([PEAKS, "--point", "p=lat"], 2, "--point takes"),
        ([PEAKS, "--rename", "name=_score"], 2, "cannot name a field"),
        ([PEAKS, "--encoding", "nonsense"], 2, "no encoding `nonsense`"),
        ([PEAKS, "--id", "volcano"], 1, "line 3: The id `false` is also on line 2"),
    ],
)
def test_exit_codes(tmp_path, capsys, arguments, code, message):
    assert main(["load", *arguments, "--index-dir", str(tmp_path / "index")]) == code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "json", "parquet", "geojson"])
@pytest.mark.parametrize("with_id_field", [False, True])
def test_an_export_loads_back_whole(tmp_path, format, with_id_field):
    kinds = ("Text", "Integer", "Float", "Boolean", "DateTime", "Geo", "Geo3d", "Bytes")
    fields = {kind: {kind: {}} for kind in kinds} | {"Flat": {"Flat": {"dimension": 2}}}
    schema = Schema({"fields": fields | ({"id": {"Integer": {}}} if with_id_field else {})})
    texts = ["=1+1", "'=x", "'tis", " a ", "-", "NA", "007", 'a,"b";\tc\r\nd', "\t@x", "[1]", "題"]
    values = {
        "Integer": -(2**63),
        "Float": 1.234,
        "Boolean": False,
        "DateTime": "2024-03-05T01:02:03.456Z",
        "Geo": (-1.5, 2.5),
        "Geo3d": (1.0, -2.0, 3e-9),
        "Bytes": b"\xfb\xff",
        "Flat": [-0.5, 0.25],
    } | ({"id": 5} if with_id_field else {})
    documents = {text: {"Text": text, **values} for text in texts} | {"bare": {}}
    path = str(tmp_path / f"export.{format}")
    with connect(tmp_path / "from") as source, connect(tmp_path / "to") as copy:
        source.create_index(schema)
        source.put_documents(documents.items())
        source.commit()
        export(source, Request("*"), path, format)
        assert load_file(copy, path, LoadOptions(schema=schema)).stored == len(documents)
        assert copy.schema == source.schema
        for id in documents:
            assert copy.get_documents(id) == source.get_documents(id)


def test_embedding_columns_with_the_real_model(tmp_path, capsys):
    require_model()
    command = ["load", PEAKS, "--index-dir", str(tmp_path), "--embed", "meaning=name,description"]
    assert main(command) == 0
    assert f"`meaning` is embedded with {DEFAULT_MODEL}" in capsys.readouterr().out
    with connect(tmp_path) as index:
        assert index.search('meaning:"holy mountain of Japan"').hits[0].id == "fuji"
    assert main([*command, "--embedder", "meaning=another/model"]) == 2
    assert "do not mix" in capsys.readouterr().err


def test_embedding_goes_in_batches_with_progress(tmp_path):
    sizes, steps = [], []

    def embedder(texts):
        sizes.append(len(texts))
        return [[len(text), 1.0] for text in texts]

    options = LoadOptions(embed={"v": ["id", "n"]})
    with connect(tmp_path, embedders={"v": embedder}) as index:
        load_stream(index, numbered(600), "data", options, lambda *step: steps.append(step))
        assert index.get_documents("d599") == [{"n": 599, "v": [len("d599, 599"), 1.0]}]
    assert sizes[-3:] == [250, 250, 100]
    assert ("Embedding", 500, 600) in steps


def test_an_embedder_of_the_wrong_size_stops_the_load_early(tmp_path):
    schema = Schema({"fields": {"v": {"Flat": {"dimension": 3}}}})
    with connect(tmp_path, embedders={"v": lambda texts: [[1.0]] * len(texts)}) as index:
        with pytest.raises(UsageError, match="takes 3 numbers, and its embedder gives 1"):
            load_stream(index, numbered(1), "data", LoadOptions(schema=schema, embed={"v": ["n"]}))
        assert not index.exists


def at_document(number, act):
    return lambda step, done, total: act() if (step, done) == ("Storing", number) else None


def test_ctrl_c_stops_at_a_known_row(tmp_path):
    interrupt = at_document(1000, lambda: signal.raise_signal(signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with connect(tmp_path) as index, pytest.raises(KeyboardInterrupt) as raised:
            load_stream(index, numbered(2500), "data", progress=interrupt)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert "first 1,000 are stored and the last 1,500 are not" in raised.value.__notes__[0]
    with connect(tmp_path) as index:
        assert (index.count("*"), index.count("n:<1000")) == (1000, 1000)


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_server_killed_in_mid_load(tmp_path, monkeypatch, comes_back):
    monkeypatch.setattr(storing, "COMMIT_EVERY", 2000)
    with LaurusServer(tmp_path) as server:
        kill = at_document(3000, lambda: (server.kill(), comes_back and server.start()))
        with pytest.raises(LaurusError) as raised, connect(server.endpoint) as index:
            load_stream(index, numbered(4500), "data", progress=kill)
        assert server.endpoint in str(raised.value)
        assert raised.value.exit_code == (1 if comes_back else 2)
        assert str(raised.value).endswith(
            "Of 4,500 documents, the first 2,000 are stored, the next 2,000 may or may not be, "
            "and the last 500 are not. Load again from line 2002."
        )
        server.restart()
        with connect(server.endpoint) as index:
            stored = {hit.id: hit.fields["n"] for hit in index.scan("n:<2000")}
    assert stored == {f"d{n}": n for n in range(2000)}


def test_rows_are_checked_again_only_if_a_field_changes_meanwhile(load, monkeypatch):
    checked = []
    check = store.validate_document
    monkeypatch.setattr(
        store, "validate_document", lambda *a, **k: checked.append(a) or check(*a, **k)
    )
    load_stream(load.index, numbered(2), "data")
    assert not checked
    retype = at_document(0, lambda: load.index.update_field("n", {"Text": {}}, reindex=True))
    load_stream(load.index, numbered(2), "data", progress=retype)
    assert load["d1"] == {"n": "1"}
