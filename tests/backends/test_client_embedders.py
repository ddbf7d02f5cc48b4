"""Text for a vector field, embedded on the client before it is written."""

import pytest

from laurus_dsl.engines.laurus.server.wire_schema import encode_schema
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.index import store
from laurus_dsl.index.opening import connect
from laurus_dsl.loading import LoadOptions, load_file
from support.loopback import LoopbackServer, Servicer
from support.servers import fresh_index
from support.stored import SCHEMA


class Lengths:
    """An embedder whose vectors are easy to predict."""

    def __init__(self, model="lengths"):
        self.model = model
        self.batches = []

    def __call__(self, texts):
        self.batches.append(len(texts))
        return [[1.0, len(text)] for text in texts]


def test_texts_are_embedded_in_batches(index):
    embedder = index.embedders["vec"] = Lengths()
    index.create_index(SCHEMA)
    documents = [(str(n), {"vec": "x" * n}) for n in range(300)]
    index.put_documents([*documents, ("raw", {"vec": [3, 4]})])
    assert embedder.batches == [256, 44]
    assert index.get_documents("299") == [{"vec": [1.0, 299.0]}]
    assert index.get_documents("raw") == [{"vec": [3.0, 4.0]}]
    assert documents[2] == ("2", {"vec": "xx"})


@pytest.mark.parametrize(
    ("vectors", "message"), [([[1, 2, 3]], "has 3 numbers"), ([], "gave 0 vectors for 1")]
)
def test_a_wrong_embedding_is_refused(tmp_path, vectors, message):
    with connect(tmp_path, embedders={"vec": lambda texts: vectors}) as index:
        index.create_index(SCHEMA)
        with pytest.raises(DocumentError, match=message):
            index.put_document("a", {"vec": "text"})
        assert index.get_documents("a") == []


def test_a_directory_remembers_its_model(tmp_path):
    with connect(tmp_path, embedders={"vec": Lengths("first/model")}) as index:
        index.create_index(SCHEMA)
        assert index.remembered_models() == {}
        index.put_document("a", {"vec": "text"})
    refused = pytest.raises(UsageError, match=r"`first/model`.*`second/model`")
    with connect(tmp_path, embedders={"vec": Lengths("second/model")}) as index, refused:
        index.put_document("b", {"vec": "text"})
    with connect(tmp_path) as index:
        assert index.embedder_for("vec").model == "first/model"
        assert index.embedder_for("vec") is index.embedder_for("vec")
        index.update_field("year", {"Float": {}}, reindex=True)
        assert index.remembered_models() == {"vec": "first/model"}
        index.update_field("vec", {"Flat": {"dimension": 3}}, reindex=True)
        assert index.embedder_for("vec") is None


def test_a_field_that_the_engine_embeds_takes_no_client_embedder(tmp_path):
    schema = {
        "fields": {"vec": {"Flat": {"dimension": 2, "embedder": "e"}}},
        "embedders": {"e": {"type": "candle_bert", "model": "never/loaded"}},
    }

    class Embedding(Servicer):
        def GetIndex(self, request, context):
            return {}

        def GetSchema(self, request, context):
            return {"schema": encode_schema(StoredSchema(schema))}

    with (
        LoopbackServer(tmp_path, Embedding) as server,
        connect(server.endpoint, embedders={"vec": Lengths()}) as index,
        pytest.raises(UsageError, match="embeds `vec` itself"),
    ):
        index.put_document("a", {"vec": "text"})


def test_a_vector_is_filled_from_its_recorded_sources(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "recorded_model", Lengths)
    (tmp_path / "notes.csv").write_text("id,text,more\na,four,x\nb,seven,\n")
    embed = LoadOptions(embed={"v": ["text", "more"]})
    with fresh_index(kind, tmp_path / "index", embedders={"v": Lengths()}) as index:
        load_file(index, tmp_path / "notes.csv", embed)
    with fresh_index(kind, tmp_path / "index") as index:
        load_file(index, tmp_path / "notes.csv")
        index.put_documents({"c": {"text": "xy"}, "d": {"text": "x", "v": [5, 5]}, "e": {}})
        vectors = [index.get_documents(id)[0].get("v") for id in "abcde"]
        assert vectors == [[1, 7], [1, 5], [1, 2], [5, 5], None]
        assert index.remembered_models() == {"v": "lengths"}


def test_the_first_releases_notes_are_read(tmp_path):
    with connect(tmp_path) as index:
        index.create_index(SCHEMA)
    notes = '{"version":1,"models":{"vec":"old/model"},"deleted":[],"unstored":["title"]}'
    (tmp_path / "laurus-dsl.json").write_text(notes)
    (tmp_path / "rows.csv").write_text("id,title\na,x\n")
    with connect(tmp_path) as index:
        assert index.remembered_models() == {"vec": "old/model"}
        assert not index.search("title:x*").complete
        with pytest.raises(UsageError, match="Pass --embed vec="):
            load_file(index, tmp_path / "rows.csv")
