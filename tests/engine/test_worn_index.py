"""An index that has been in use: merged segments, deleted documents, and other writers."""

import os
import random
import threading
from collections import Counter
from contextlib import ExitStack
from math import dist

import laurus
import pytest

from laurus_dsl import DocumentError, EngineError, SchemaError, connect
from laurus_dsl.engines.laurus.directory import backend as embedded
from support.servers import fresh_index, serving

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("kind", ["embedded", "server"])]
TEXT, KEYWORD = {"Text": {}}, {"Text": {"analyzer": "keyword"}}
WORDS = ["red", "green", "blue", "fox", "dog", "owl"]


def contents(hits):
    return sorted((hit.id, sorted(hit.fields.items())) for hit in hits)


class Model:
    """Makes random changes to an index, and the same ones to a dictionary."""

    def __init__(self, rng):
        self.rng = rng
        self.chunks = {}
        self.extra = None
        self.grown = 0

    def document(self):
        rng = self.rng
        fields = {
            "t": " ".join(rng.choices(WORDS, k=rng.randint(1, 3))),
            "k": rng.choice("abc"),
            "f": rng.uniform(0, 1000),
            "v": [float(rng.randint(1, 9)), float(rng.randint(1, 9))],
            self.extra: rng.randrange(9),
        }
        return {name: value for name, value in fields.items() if name and rng.random() < 0.85}

    def write(self, index, step):
        rng, chunks = self.rng, self.chunks
        if step % 130 < 105:  # Small segments that are all deleted merge into an empty one.
            self.grown += 1
            chunks["growing"] = [{"t": "owl " * self.grown}]
            index.put_document("growing", chunks["growing"][0])
            if step % 6:
                return
        for _ in range(rng.choice([4, 12, 30])):
            id, action = f"d{rng.randrange(150)}", rng.random()
            if action < 0.2:
                index.delete_documents(id)
                chunks.pop(id, None)
            elif action < 0.35:
                chunks.setdefault(id, []).append(fields := self.document())
                index.add_document(id, fields)
            else:
                chunks[id] = [self.document()]
                index.put_document(id, chunks[id][0])

    def change_schema(self, index, step):
        if self.extra:
            index.delete_field(self.extra)
            for chunks in self.chunks.values():
                for fields in chunks:
                    fields.pop(self.extra, None)
        index.add_field(f"n{step}", {"Integer": {}})
        self.extra = f"n{step}"
        analyzer = "simple" if index.schema.fields["t"].analyzer.lowercase else "standard"
        index.update_field("t", {"Text": {"analyzer": analyzer}}, reindex=True)

    def check(self, index):
        everything = [(id, fields) for id, chunks in self.chunks.items() for fields in chunks]
        for text, test in {
            "*": lambda fields: True,
            "NOT t:fox": lambda fields: "fox" not in fields.get("t", ""),
            "t:red OR NOT k:a": lambda f: "red" in f.get("t", "") or f.get("k") != "a",
            "t:gr* AND f:>300": lambda f: "green" in f.get("t", "") and f.get("f", 0) > 300,
            "NOT k:*": lambda fields: "k" not in fields,
        }.items():
            matches = [(id, fields) for id, fields in everything if test(fields)]
            expected = sorted((id, sorted(fields.items())) for id, fields in matches)
            results, count = index.search(text, limit=1000), index.count(text)
            assert results.complete and count.complete
            assert contents(results.hits) == contents(index.scan(text)) == expected, text
            assert count == len(expected), text
            assert index.search(text, offset=7, limit=9).hits == results.hits[7:16]
        values = Counter(fields["k"] for _, fields in everything if "k" in fields)
        assert dict(index.count_by("k").values) == values
        stats, vectors = index.get_stats(), sum("v" in fields for _, fields in everything)
        assert stats.document_count == len(everything)
        assert stats.vector_fields["v"].vector_count == vectors
        assert len(index.search("v:[1, 2]", limit=1000).hits) == vectors


def test_an_index_equals_its_model(kind, tmp_path):
    model = Model(random.Random(int(os.getenv("LAURUS_DSL_SEED", "1"))))
    fields = {"t": TEXT, "k": KEYWORD, "f": {"Float": {}}, "v": {"Flat": {"dimension": 2}}}
    with ExitStack() as stack:
        index = stack.enter_context(fresh_index(kind, tmp_path))
        index.create_index({"fields": fields})
        for step in range(1, 271):
            model.write(index, step)
            index.commit()
            if step in (5, 135):
                model.change_schema(index, step)
            if step % 90 == 0:
                stack.close()
                index = stack.enter_context(fresh_index(kind, tmp_path))
            if step in (6, 104, 130, 136, 240, 270):
                model.check(index)


def haunted(directory, ids):
    """An index with an empty segment, written by the engine alone as our first release did."""
    engine = laurus.Index(str(directory), laurus.Schema.from_toml("[fields.t.Text]"))
    engine.put_documents([(id, {"t": "word" if n % 2 else "other"}) for n, id in enumerate(ids)])
    for length in range(1, 105):
        engine.commit()
        engine.put_document("growing", {"t": "word " * length})
    engine.put_documents([(f"late{n}", {}) for n in range(40)])
    engine.commit()
    assert "unknown_0" in [row.id for row in engine.search('(-_id:"")', limit=9999)]
    engine.close()


def test_ghosts_are_left_out(kind, tmp_path):
    ids = [f"d{n}" if n % 3 else f'"{n}"' for n in range(700)]
    haunted(tmp_path, ids)
    late = [f"late{n}" for n in range(40)]
    with fresh_index(kind, tmp_path) as index:
        assert index.count("*") == index.get_stats().document_count == 741
        assert sorted(hit.id for hit in index.scan()) == sorted([*ids, "growing", *late])
        hits = index.search("NOT word", limit=1000).hits
        assert sorted(hit.id for hit in hits) == sorted(ids[::2] + late)


def test_reindexing_after_every_document_was_replaced(index):
    index.create_index({"fields": {"t": TEXT}})
    for _ in range(2):
        index.put_documents((f"d{n}", {"t": "x"}) for n in range(3))
        index.commit()
    index.update_field("t", KEYWORD, reindex=True)
    assert sorted(hit.id for hit in index.search("*").hits) == ["d0", "d1", "d2"]


def test_reindexing_merged_segments_keeps_every_document(index, monkeypatch):
    monkeypatch.setattr(embedded, "_PAGE", 200)
    index.create_index({"fields": {"t": TEXT, "n": {"Integer": {}}}})
    rng, total = random.Random(1), 0
    for _ in range(125):
        size = rng.choice([1, 3, 10, 40])
        index.put_documents((f"d{n}", {"t": "x", "n": n}) for n in range(total, total + size))
        index.commit()
        total += size
    index.update_field("t", KEYWORD, reindex=True)
    assert sorted(hit.fields["n"] for hit in index.scan("t:x")) == list(range(total))


def test_a_copy_that_differs_does_not_replace_the_index(kind, index, monkeypatch):
    if kind == "server":
        pytest.skip("a server reindexes in place")
    index.create_index({"fields": {"t": TEXT}})
    index.put_documents([("a", {"t": "one"}), ("b", {"t": "two"})])
    add = embedded.DirectoryBackend.add_documents
    doubling = lambda self, documents: add(self, [documents[0]] * 2)  # noqa: E731
    monkeypatch.setattr(embedded.DirectoryBackend, "add_documents", doubling)
    with pytest.raises(EngineError, match="differs from the old one"):
        index.update_field("t", KEYWORD, reindex=True)
    assert [hit.id for hit in index.search("two").hits] == ["b"]


def test_a_scan_is_of_one_moment(index, monkeypatch):
    monkeypatch.setattr(embedded, "_PAGE", 50)
    index.create_index({"fields": {"n": {"Integer": {}}}})
    index.put_documents((f"d{n}", {"n": n}) for n in range(3000))
    index.commit()
    scan, found = index.scan(), []
    for hit in scan:
        found.append(hit.fields["n"])
        if len(found) % 400 == 0:
            index.put_documents((f"d{n}", {"n": -1}) for n in range(0, 3000, 7))
            index.commit()
    assert sorted(found) == list(range(3000)) and scan.complete


def test_answers_beside_a_writer_are_right_or_say_that_they_may_not_be(kind, tmp_path):
    """Each commit rewrites all documents, so every true answer is of one edition."""

    def edition(number):
        return [(f"d{n}", {"t": f"pre{number % 7} x", "n": n, "e": number}) for n in range(250)]

    def write():
        for number in range(1, 25):
            writer.put_documents(edition(number))
            writer.commit()

    with serving(kind, tmp_path) as target, connect(target) as index, ExitStack() as stack:
        writer = index if kind == "embedded" else stack.enter_context(connect(target))
        index.create_index({"fields": {"t": TEXT, "n": {"Integer": {}}, "e": {"Integer": {}}}})
        index.put_documents(edition(0))
        index.commit()
        thread = threading.Thread(target=write)
        thread.start()
        while thread.is_alive():
            for text in ("pre*", "x AND NOT absent~1", "n:>=0"):
                results = index.search(text, limit=300)
                if results.complete:
                    assert sorted(hit.fields["n"] for hit in results.hits) == list(range(250))
                    assert len({hit.fields["e"] for hit in results.hits}) == 1
                assert results.complete or kind == "server"


@pytest.mark.parametrize("option", [TEXT, KEYWORD])
@pytest.mark.parametrize("length", [40, 300])
def test_deleted_tokens_do_not_hide_a_long_match(index, option, length):
    index.create_index({"fields": {"k": option}})
    index.put_documents((f"s{n}", {"k": f"other{n}"}) for n in range(40))
    index.put_documents((f"l{n}", {"k": "a" * length + f"{n:02}"}) for n in range(62))
    index.commit()
    for n in range(2, 62):
        index.delete_documents(f"l{n}")
    index.commit()
    assert sorted(hit.id for hit in index.search("k:a*").hits) == ["l0", "l1"]


def test_chunks_that_differ_only_in_unstored_fields(index):
    index.create_index({"fields": {"u": {"Text": {"stored": False}}}})
    index.add_documents([("a", {"u": "apple"}), ("a", {"u": "pear"}), ("a", {"u": "pear apple"})])
    index.commit()
    for text, count in {"u:pear -u:apple~1": 1, "-u:apple~1": 1, "-u:plum~1": 3}.items():
        results = index.search(text)
        assert (len(results.hits), index.count(text), results.complete) == (count, count, True)
    assert not index.count("u:apple OR NOT u:pear~1").complete


def test_a_field_that_was_not_always_stored_cannot_be_checked(index):
    index.create_index({"fields": {"t": {"Text": {"stored": False}}}})
    index.put_document("a", {"t": "prefix"})
    index.update_field("t", TEXT)
    results = index.search("pre*")
    assert [hit.id for hit in results.hits] == ["a"] and not results.complete


def test_another_clients_schema_change_is_seen(kind, tmp_path):
    with serving(kind, tmp_path) as target, connect(target) as index, ExitStack() as stack:
        other = index if kind == "embedded" else stack.enter_context(connect(target))
        index.create_index({"fields": {"t": TEXT, "n": {"Integer": {}}}})
        index.put_documents([("a", {"t": "New York"}), ("b", {"t": "york"})])
        index.commit()
        assert index.count('t:"New York" t:york') == 2
        other.update_field("t", KEYWORD, reindex=True)
        assert len(index.search('t:"New York" t:york').hits) == 2
        other.update_field("n", {"Boolean": {}}, reindex=True)
        with pytest.raises(DocumentError, match="not true or false"):
            index.put_document("c", {"n": 7})


def test_floats_and_points_come_back_unchanged(kind, tmp_path):
    rng = random.Random(1)
    documents = {
        f"d{n}": {"f": rng.uniform(0, 999), "g": {"lat": rng.random(), "lon": rng.random()}}
        for n in range(200)
    } | {"reported": {"f": 393.35362306983956}}
    fields = {"f": {"Float": {}}, "g": {"Geo": {}}, "t": TEXT}
    with fresh_index(kind, tmp_path) as index:
        index.create_index({"fields": fields})
        index.put_documents(documents)
        index.update_field("t", KEYWORD, reindex=True)
    with fresh_index(kind, tmp_path) as index:
        assert {hit.id: hit.fields for hit in index.scan()} == documents
        assert index.get_documents("reported") == [documents["reported"]]
        assert index.count("f:393.35362306983956") == 1
        assert index.get_schema().to_dict()["fields"].keys() == fields.keys()


@pytest.mark.parametrize("stored", [True, False])
def test_a_deleted_fields_values_are_gone(kind, tmp_path, stored):
    with fresh_index(kind, tmp_path) as index:
        index.create_index({"fields": {"t": TEXT, "secret": {"Text": {"stored": stored}}}})
        index.put_documents((f"d{n}", {"t": "x"}) for n in range(300))
        index.put_document("last", {"secret": "hunter2"})
        index.delete_field("secret")
    with fresh_index(kind, tmp_path) as index:
        if kind == "server":
            with pytest.raises(SchemaError, match="still holds a deleted field"):
                index.add_field("secret", TEXT)
        else:
            files = (path for path in tmp_path.rglob("*") if path.is_file())
            assert not any(b"hunter2" in path.read_bytes() for path in files)
            index.add_field("secret", TEXT)
            assert index.count("secret:hunter2") == 0


def test_product_quantization_ranks_by_the_fields_distance(index):
    def field(distance):
        quantizer = {"ProductQuantization": {"subvector_count": 8}}
        return {"Hnsw": {"dimension": 8, "distance": distance, "quantizer": quantizer}}

    for distance in ("Manhattan", "Angular", "DotProduct"):
        with pytest.raises(SchemaError, match=f"almost at random under {distance}"):
            index.create_index({"fields": {"v": field(distance)}})
    rng = random.Random(1)
    vectors = {f"d{n}": [rng.gauss() for _ in range(8)] for n in range(400)}
    index.create_index({"fields": {"v": field("Cosine"), "t": TEXT}})
    index.put_documents((id, {"v": vector}) for id, vector in vectors.items())
    index.commit()
    best = sorted(vectors, key=lambda id: -vectors[id][0] / dist(vectors[id], [0] * 8))[:10]
    hits = index.search("v:[4, 0, 0, 0, 0, 0, 0, 0]").hits
    assert len({hit.id for hit in hits} & {*best}) >= 8
