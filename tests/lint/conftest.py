"""A small index on which queries that are read differently also give different hits."""

import random
from contextlib import ExitStack

import laurus
import pytest
import tomli_w

from laurus_dsl import Schema, connect
from laurus_dsl.geodesy import wgs84_to_ecef
from support.lint_queries import FIELDS, KEYWORDS, WORDS


def documents():
    choose = random.Random(1)
    for number in range(150):
        lat, lon = choose.choice([(35.5, 139.7), (35.6, 139.9), (-17.0, 179.9), (-17.0, -179.9)])
        values = {
            "t": " ".join(choose.choices([*WORDS, "node js", "東京上空"], k=choose.randint(1, 4))),
            "u": choose.choice(WORDS),
            "k": choose.choice(KEYWORDS),
            "subvec": choose.choice(WORDS),
            "n": choose.randint(-6, 9),
            "f": choose.choice([-1.5, 0.5, 3.0, 5.0, 9.0]),
            "ok": choose.random() < 0.5,
            "d": f"2024-0{choose.randint(2, 4)}-{choose.choice(['01T00:00:00', '29T23:59:59.5'])}Z",
            "g": (lat, lon),
            "p": wgs84_to_ecef(lat, lon, number),
        }
        yield str(number), {name: v for name, v in values.items() if choose.random() < 0.9}


class Engines:
    """The same documents behind laurus-dsl, and in the bare engine."""

    def __init__(self, data, index):
        self.schema, self.index = Schema(data), index
        self.bare = laurus.Index(schema=laurus.Schema.from_toml(tomli_w.dumps(data)))
        index.create_index(self.schema)
        for target, as_point in ((self.bare, lambda _, point: point), (index, _named)):
            target.put_documents(
                [
                    (name, {f: as_point(f, v) if f in "gp" else v for f, v in values.items()})
                    for name, values in documents()
                ]
            )
            target.commit()

    def scores(self, query):
        return {
            hit.id: round(hit.score, 3)
            for hit in self.index.search(query, limit=200, ranking="engine").hits
        }

    def raw_scores(self, query):
        """None if the engine refuses the query."""
        try:
            return {hit.id: round(hit.score, 3) for hit in self.bare.search(query, limit=200)}
        except ValueError, RuntimeError:
            return None

    def agree(self, query):
        raw = self.raw_scores(query)
        return raw is not None and raw.keys() == self.scores(query).keys()


def _named(field, point):
    return dict(zip(("lat", "lon") if field == "g" else "xyz", point, strict=True))


@pytest.fixture(scope="session")
def engines(tmp_path_factory):
    """By name: one default field, two of them beside a vector field, and none."""
    schemas = {
        "plain": {"default_fields": ["t"], "fields": FIELDS},
        "vector": {
            "default_fields": ["t", "u"],
            "fields": {**FIELDS, "vec": {"Flat": {"dimension": 2}}},
        },
        "no defaults": {"fields": FIELDS},
    }
    with ExitStack() as stack:
        yield {
            name: Engines(data, stack.enter_context(connect(tmp_path_factory.mktemp("lint"))))
            for name, data in schemas.items()
        }
