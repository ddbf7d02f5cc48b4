"""The whole `load` command, beside the wheel on parsed documents and `laurus put docs`."""

import csv
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import laurus

from benchmarks.harness import Figure, Vocabulary, cost, timed
from laurus_dsl.loading import check_stream
from laurus_dsl.schema.model import Schema
from tests.support.programs import DSL
from tests.support.servers import laurus_binary

SIZES = (10_000, 40_000)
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


def wheel_seconds(directory: Path, schema: Schema, documents: Documents) -> float:
    index = laurus.Index(str(directory), schema=laurus.Schema.from_toml(schema.to_toml()))
    seconds = timed(lambda: (index.put_documents(documents), index.commit()))
    index.close()
    return seconds


def beside_wheel(name: str, wheel: float, data: Path, *options: object) -> Figure:
    ours = cost(DSL, "load", data, "--index-dir", f"{data}.index", *options)
    target = "at most 1.5x as long", ours.seconds <= 1.5 * wheel
    return Figure(f"{name} / the wheel", ours.seconds, wheel, ours.memory, *target)


def light_documents(folder: Path) -> Iterator[Figure]:
    """Where the engine has little to do, reading and checking weigh most."""
    draw = random.Random(1).random
    cases = {
        "30,000 short rows": [
            {"name": f"item {number}", "price": round(draw(), 2), "day": "2024-03-05T00:00:00Z"}
            for number in range(30_000)
        ],
        "10,000 vectors of 384": [
            {"vector": [round(draw(), 7) for _ in range(384)]} for _ in range(10_000)
        ],
    }
    for name, rows in cases.items():
        documents = [(str(number), row) for number, row in enumerate(rows)]
        data = folder / f"{name}.jsonl"
        data.write_text("\n".join(json.dumps({"id": id, **row}) for id, row in documents))
        with open(data, "rb") as stream:
            schema = check_stream(stream, data.name).schema
        yield beside_wheel(name, wheel_seconds(folder / name, schema, documents), data)


def figures(folder: Path, count: int) -> Iterator[Figure]:
    documents = make_documents(count)
    write_files(folder, documents)
    wheel = wheel_seconds(folder / "wheel", SCHEMA, documents)
    schema = ("--schema", folder / "schema.toml")
    lines = beside_wheel(f"{count:,} documents, JSON Lines", wheel, folder / "data.jsonl", *schema)
    yield lines
    yield beside_wheel(f"{count:,} documents, CSV, schema inferred", wheel, folder / "data.csv")
    dry = cost(DSL, "load", folder / "data.json", "--index-dir", folder / "no", "--dry-run")
    yield Figure(f"{count:,} documents, JSON array, `--dry-run`", dry.seconds, note=dry.memory)
    if binary := laurus_binary():
        upstream = (binary, "--index-dir", folder / "upstream")
        cost(*upstream, "create", "index", *schema)
        peer = cost(*upstream, "put", "docs", "--file", folder / "data.jsonl")
        title = f"{count:,} documents, JSON Lines / `laurus put docs`"
        yield Figure(title, lines.ours, peer.seconds, f"peer: {peer.memory}")


def run() -> list[Figure]:
    results: list[Figure] = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            results += figures(Path(folder), count)
    with tempfile.TemporaryDirectory() as folder:
        results += light_documents(Path(folder))
    return results
