"""The whole `load` command, beside the wheel on parsed documents and `laurus put docs`."""

import csv
import gzip
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import laurus
import polars as pl

from benchmarks.harness import Figure, Vocabulary, cost
from laurus_dsl import connect
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.loading import LoadOptions, check_stream, load_file
from laurus_dsl.schema.dates import format_instant
from laurus_dsl.schema.model import Schema
from tests.support.programs import DSL
from tests.support.servers import laurus_binary

SIZES = (10_000, 40_000)
ROUNDS = 2
OTHER_FORMATS = ("tsv", "jsonl.gz", "geojson", "parquet", "xlsx")
SCHEMA = Schema(
    {
        "fields": {
            "title": {"Text": {}},
            "body": {"Text": {}},
            "tag": {"Text": {"analyzer": "keyword"}},
            "year": {"Integer": {}},
            "price": {"Float": {}},
            "added": {"DateTime": {}},
        }
    }
)

Documents = list[tuple[str, dict[str, Any]]]


def make_documents(count: int) -> Documents:
    words = Vocabulary(20_000)
    pick = words.random.randint
    return [
        (
            f"doc{number}",
            {
                "title": words.text(3, 8),
                "body": words.text(15, 40),
                "tag": words.words[pick(0, 29)],
                "year": pick(1950, 2025),
                "price": pick(100, 99_999) / 100,
                "added": f"{pick(2015, 2025)}-{pick(1, 12):02}-{pick(1, 28):02}T12:00:00Z",
            },
        )
        for number in range(count)
    ]


def write_files(folder: Path, documents: Documents) -> None:
    (folder / "schema.toml").write_text(SCHEMA.to_toml())
    wrapped = (json.dumps({"id": id, "fields": fields}) for id, fields in documents)
    (folder / "data.jsonl").write_text("\n".join(wrapped))
    (folder / "data.json").write_text(json.dumps([{"id": id, **row} for id, row in documents]))
    with open(folder / "data.csv", "w", newline="") as file:
        rows = ([id, *fields.values()] for id, fields in documents)
        csv.writer(file).writerows([["id", *SCHEMA.fields], *rows])


def wheel_seconds(schema: Schema, documents: Documents) -> float:
    """Processor time, as for our own command."""
    with tempfile.TemporaryDirectory() as directory:
        declared = StoredSchema.of(schema).stored_toml().decode()  # With our analyzers spelled out.
        index = laurus.Index(directory, schema=laurus.Schema.from_toml(declared))
        start = time.process_time()
        index.put_documents(documents)
        index.commit()
        seconds = time.process_time() - start
        index.close()
    return seconds


def beside_wheel(name: str, wheel: Callable[[], float], data: Path, *options: object) -> Figure:
    """The best of rounds that take turns, since the engine's time varies by a fifth."""
    rounds = [
        (cost(DSL, "load", data, "--index-dir", f"{data}.{number}", *options), wheel())
        for number in range(ROUNDS)
    ]
    ours, peer = min(each.processor for each, _ in rounds), min(each for _, each in rounds)
    return Figure(f"{name} / the wheel", ours, peer, rounds[0][0].memory)


def write_table(path: Path, documents: Documents) -> Path:
    """The documents in the format of the extension."""
    rows = [{"id": id, **fields} for id, fields in documents]
    if path.suffix == ".parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif path.suffix == ".xlsx":
        pl.DataFrame(rows).write_excel(path)
    elif path.suffix in (".csv", ".tsv"):
        pl.DataFrame(rows).write_csv(path, separator="," if path.suffix == ".csv" else "\t")
    elif path.suffix == ".geojson":
        features = [{"type": "Feature", "geometry": None, "properties": row} for row in rows]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    else:
        lines = "\n".join(map(json.dumps, rows)).encode()
        path.write_bytes(gzip.compress(lines, 1) if path.suffix == ".gz" else lines)
    return path


def light_documents(folder: Path) -> Iterator[Figure]:
    """Where the engine has little to do, reading and checking weigh most."""
    draw = random.Random(1).random
    short = [
        {"name": f"item {n}", "price": round(draw(), 2), "day": format_instant(n * 997 * 10**9)}
        for n in range(40_000)
    ]
    vectors = [{"vector": [round(draw(), 7) for _ in range(384)]} for _ in range(10_000)]
    for name, rows, extensions in (
        ("40,000 short rows", short, ("jsonl", "csv", *OTHER_FORMATS)),
        ("10,000 vectors of 384", vectors, ("jsonl", "parquet")),
    ):
        documents = [(str(number), row) for number, row in enumerate(rows)]
        files = [write_table(folder / f"{name}.{each}", documents) for each in extensions]
        with open(files[0], "rb") as stream:
            schema = check_stream(stream, files[0].name).schema
        wheel = partial(wheel_seconds, schema, documents)
        for extension, data in zip(extensions, files, strict=True):
            yield beside_wheel(f"{name}, {extension}", wheel, data)


def notes(folder: Path) -> Figure:
    words, root = Vocabulary(20_000), folder / "notes"
    root.mkdir()
    documents: Documents = []
    for number in range(2000):
        sections = {words.text(1, 3): words.text(40, 100) for _ in range(5)}
        texts = {heading: f"# {heading}\n\n{text}\n" for heading, text in sections.items()}
        (root / f"{number}.md").write_text("".join(texts.values()))
        documents += (
            (f"{number}-{n}", {"text": text, "heading": heading, "line": n, "folder": str(root)})
            for n, (heading, text) in enumerate(texts.items())
        )
    with connect(folder / "unused") as index:
        schema = load_file(index, root, LoadOptions(dry_run=True)).schema
    return beside_wheel("2,000 notes", partial(wheel_seconds, schema, documents), root)


def figures(folder: Path, count: int) -> Iterator[Figure]:
    documents = make_documents(count)
    write_files(folder, documents)
    wheel = partial(wheel_seconds, SCHEMA, documents)
    schema = ("--schema", folder / "schema.toml")
    lines = beside_wheel(f"{count:,} documents, JSON Lines", wheel, folder / "data.jsonl", *schema)
    yield lines
    with open(folder / "data.csv", "rb") as stream:
        wheel = partial(wheel_seconds, check_stream(stream, "data.csv").schema, documents)
    yield beside_wheel(f"{count:,} documents, CSV, schema inferred", wheel, folder / "data.csv")
    for extension in OTHER_FORMATS if count == SIZES[0] else ():
        data = write_table(folder / f"data.{extension}", documents)
        yield beside_wheel(f"{count:,} documents, {extension}", wheel, data)
    dry = cost(DSL, "load", folder / "data.json", "--index-dir", folder / "no", "--dry-run")
    yield Figure(f"{count:,} documents, JSON array, `--dry-run`", dry.seconds, note=dry.memory)
    if binary := laurus_binary():
        upstream = (binary, "--index-dir", folder / "upstream")
        cost(*upstream, "create", "index", *schema)
        peer = cost(*upstream, "put", "docs", "--file", folder / "data.jsonl")
        title = f"{count:,} documents, JSON Lines / `laurus put docs`"
        yield Figure(title, lines.ours, peer.processor, f"peer: {peer.memory}")


def run() -> list[Figure]:
    results: list[Figure] = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            results += figures(Path(folder), count)
    with tempfile.TemporaryDirectory() as folder:
        results += [*light_documents(Path(folder)), notes(Path(folder))]
    return results
