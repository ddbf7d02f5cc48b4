"""Random pipelines on real engines, against plain Python, with writes between them."""

import math
import os
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from laurus_dsl import UsageError
from laurus_dsl.engines.laurus.cache import keeper
from laurus_dsl.execute import aggregation, frames, stages
from support.servers import ENGINES, fresh_index

SEED = int(os.getenv("LAURUS_DSL_SEED", "1"))
WORDS = ["red", "reed", "green", "fox", "foxes", "owl", "the"]
FIELDS = {
    "t": {"Text": {}},
    "k": {"Text": {"analyzer": "keyword"}},
    "n": {"Integer": {}},
    "f": {"Float": {}},
    "b": {"Boolean": {}},
    "at": {"DateTime": {}},
    "serial": {"Integer": {}},
}
SEARCHES = {
    "*": lambda row: True,
    "t:fox": lambda row: "fox" in row.get("t", "").split(),
    "t:re* AND NOT b:true": lambda row: " re" in " " + row.get("t", "") and not row.get("b"),
    "n:>=3 OR k:/a|b/": lambda row: row.get("n", 0) >= 3 or row.get("k") in ("a", "b"),
    "-k:* at:<2024-04": lambda row: not row.get("k") and row.get("at", "3") < "2024-04",
    't:"the fox"': lambda row: " the fox " in f" {row.get('t')} ",
    "t:absent": lambda row: False,
}


def percentile(values, percent):
    values = sorted(values)
    place = (len(values) - 1) * percent / 100
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return low + (high - low) * (place % 1)


def month_in_tokyo(text):
    local = datetime.fromisoformat(text).astimezone(ZoneInfo("Asia/Tokyo"))
    return f"{local:%Y-%m}-01T00:00:00+09:00"


def monday(text):
    day = datetime.fromisoformat(text).date()
    return f"{day - timedelta(days=day.weekday())}T00:00:00+00:00"


AGGREGATES = {
    "count(f)": ("f", len),
    "distinct(k)": ("k", lambda values: len(set(values))),
    "sum(n)": ("n", sum),
    "avg(f)": ("f", lambda values: sum(values) / len(values)),
    "min(at)": ("at", min),
    "max(k)": ("k", max),
    "median(n)": ("n", lambda values: percentile(values, 50)),
    "percentile(f, 95)": ("f", lambda values: percentile(values, 95)),
}
KEYS = {
    "k": ("k", str),
    "b": ("b", bool),
    "bucket(n, 4)": ("n", lambda number: number // 4 * 4),
    "bucket(f, 2.5)": ("f", lambda number: number // 2.5 * 2.5),
    "bucket(at, 1M, Asia/Tokyo)": ("at", month_in_tokyo),
    "bucket(at, 1w)": ("at", monday),
}


def ordered(rows, name, descending=False):
    valued = [row for row in rows if row.get(name) is not None]
    valued.sort(key=lambda row: row[name], reverse=descending)
    return valued + [row for row in rows if row.get(name) is None]


class Model:
    def __init__(self, index):
        self.index, self.rng, self.chunks, self.serial = index, random.Random(SEED), {}, 0

    def document(self):
        rng, self.serial = self.rng, self.serial + 1
        fields = {
            "t": " ".join(rng.choices(WORDS, k=rng.randint(1, 4))),
            "k": rng.choice(["a", "b", "c", "É", ""]),
            "n": rng.randint(-6, 9),
            "f": rng.randint(-40, 40) / 4,
            "b": rng.random() < 0.5,
            "at": (
                datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=rng.randrange(4000))
            ).isoformat(),
        }
        return {name: v for name, v in fields.items() if rng.random() < 0.8} | {
            "serial": self.serial
        }

    def write(self, count):
        for _ in range(count):
            id, action = f"d{self.rng.randrange(120)}", self.rng.random()
            if action < 0.15:
                self.index.delete_documents(id)
                self.chunks.pop(id, None)
            elif action < 0.35:
                self.chunks.setdefault(id, []).append(fields := self.document())
                self.index.add_document(id, fields)
            else:
                self.chunks[id] = [self.document()]
                self.index.put_document(id, self.chunks[id][0])
        self.index.commit()

    def pipeline(self):
        """A random pipeline and its rows."""
        rng = self.rng
        text = rng.choice(list(SEARCHES))
        rows = [{"_id": id, **row} for id, chunks in self.chunks.items() for row in chunks]
        rows = list(filter(SEARCHES[text], rows))
        if rng.random() < 0.3:
            clause = rng.choice(list(SEARCHES)[1:-1])
            text, rows = f"{text} | where {clause}", list(filter(SEARCHES[clause], rows))
        ending = rng.choice([self.stats, self.stats, self.top, None])
        if ending is None or rng.random() < 0.3:
            name, descending = rng.choice(["n", "k", "at", "f", "b"]), rng.random() < 0.5
            text += f" | sort {'-' * descending}{name}, serial"
            rows = ordered(ordered(rows, "serial"), name, descending)
            if rng.random() < 0.5:
                name, most, seen = rng.choice(["_id", "k"]), rng.randint(1, 2), Counter()
                text += f" | collapse {name} {most}"
                rows = [
                    r for r in rows if not seen.update([r.get(name)]) and seen[r.get(name)] <= most
                ]
            if rng.random() < 0.6:
                limit = rng.choice([0, 1, 7, 60])
                text, rows = f"{text} | limit {limit}", rows[:limit]
        if ending is None:
            return f"{text} | fields _id, n", [{"_id": r["_id"], "n": r.get("n")} for r in rows]
        stage, rows = ending(rows)
        if rng.random() < 0.4:
            stage += " | where count:>1 | sort -count"
            rows = ordered([row for row in rows if row["count"] > 1], "count", True)
        return f"{text} | {stage}", rows

    def top(self, rows):
        names, found = self.rng.sample(["k", "n", "b", "at"], self.rng.randint(1, 2)), []
        for name in names:
            counts = Counter(row[name] for row in rows if name in row)
            best = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:3]
            found += ({"field": name, "value": value, "count": count} for value, count in best)
        return f"top {', '.join(names)} 3", found

    def stats(self, rows):
        keys = self.rng.sample(list(KEYS), self.rng.randint(0, 2))
        aggregates = self.rng.sample(list(AGGREGATES), self.rng.randint(0, 3))
        groups = {} if keys else {(): []}
        for row in rows:
            key = tuple(
                read(row[name]) if name in row else None for name, read in map(KEYS.get, keys)
            )
            groups.setdefault(key, []).append(row)
        found = []
        for key, members in groups.items():
            found.append({f"k{n}": value for n, value in enumerate(key)} | {"count": len(members)})
            for n, call in enumerate(aggregates):
                name, work = AGGREGATES[call]
                values = [member[name] for member in members if name in member]
                value = work(values) if values or call.startswith(("count", "distinct")) else None
                found[-1][f"a{n}"] = pytest.approx(value) if type(value) is float else value
        for n in reversed(range(len(keys))):
            found = ordered(found, f"k{n}")
        text = ", ".join(["stats count", *(f"{call} as a{n}" for n, call in enumerate(aggregates))])
        by = ", ".join(f"{key} as k{n}" for n, key in enumerate(keys))
        return f"{text} by {by}" if keys else text, found


@pytest.mark.parametrize(
    ("kind", "cached"), [*((kind, False) for kind in ENGINES), ("embedded", True)]
)
def test_random_pipelines_equal_plain_python(index, cached, monkeypatch):
    monkeypatch.setattr(frames, "BATCH", 40)
    monkeypatch.setattr(stages, "BATCH", 40)
    monkeypatch.setattr(aggregation, "_ROWS_BETWEEN_MERGES", 50)
    if cached:
        monkeypatch.setattr(keeper, "FEWEST_DOCUMENTS", 0)
    index.create_index({"fields": FIELDS})
    model = Model(index)
    for writes in (150, 1, 12, 30, 3, 20, 20, 20):
        model.write(writes)
        for _ in range(9):
            text, rows = model.pipeline()
            table = index.query(text)
            assert table.rows == rows and table.complete, text
            assert index.count(text) == len(rows), text
    if cached:
        assert index.engine.cache.columns(keeper.Gain.SMALL, 0, iter) is not None


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    fields = {"t": {"Text": {}}, "n": {"Integer": {}}, "g": {"Geo": {}}, "at": {"DateTime": {}}}
    long = "filler " * 60 + "the quick brown fox " + "filler " * 60 + "foxes <b>$1$"
    with fresh_index("embedded", tmp_path_factory.mktemp("notes")) as index:
        index.create_index({"fields": fields | {"v": {"Flat": {"dimension": 2}}}})
        index.add_documents([("a", {"t": f"fox {n}", "v": [9, n]}) for n in range(80)])
        index.put_document("b", {"t": long, "n": 2**62, "g": (0, 1), "v": [1, 9]})
        index.put_document("c", {"t": "owl", "n": 2**62, "g": (0, 2), "at": "2024-03-05"})
        index.commit()
        yield index


def test_collapse_looks_as_far_down_a_hybrid_ranking_as_it_must(notes):
    results = notes.search("t:fox v:[1, 0] | collapse _id | highlight t | limit 5")
    assert [hit.id for hit in results.hits] == ["a", "b"] and results.complete


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ('"quick brown"', ["quick", "brown"]),
        ("_id:b AND fox*", ["fox", "foxes"]),
        ("quack~1 -owl", ["quick"]),
        ("t:/br.wn/", ["brown"]),
    ],
)
def test_highlights_mark_what_matched(notes, query, marked):
    (hit,) = notes.search(f"{query} | highlight t").hits
    snippets = hit.highlights["t"]
    assert [each.text[start:end] for each in snippets for start, end in each.matches] == marked
    for each in snippets:
        assert len(each.text) <= 160 and hit.fields["t"].startswith(each.text, each.start)


def test_distance_is_a_column(notes):
    near = "g:geo_distance(0, 0, 500km)"
    assert [hit.id for hit in notes.search(f"{near} | sort -_distance").hits] == ["c", "b"]
    assert notes.query(f"{near} | stats count by bucket(_distance, 100km)").rows == [
        {"_distance": 100_000, "count": 1},
        {"_distance": 200_000, "count": 1},
    ]
    (row,) = notes.query(f"{near} | where _distance:<150000 | fields _id, _distance").rows
    assert row == {"_id": "b", "_distance": pytest.approx(111_195, abs=1)}


def test_sums_do_not_overflow(notes):
    table = notes.query("* | stats sum(n) as n | where n:>0")
    assert table.rows == [{"n": 2**63}] == table.to_polars().to_dicts()


def test_a_table_is_paged_only_on_request(notes):
    assert len(notes.query("fox").rows) == 81
    page = notes.query("* | stats count by _id", limit=1, offset=1)
    assert (page.rows, page.more) == ([{"_id": "b", "count": 1}], True)
    with pytest.raises(UsageError, match="gives a table"):
        notes.search("* | top n")


def test_frames_and_html(notes):
    results = notes.search("_id:(b c) | sort _id")
    assert repr(results) == "Results(2 hits: ['b', 'c'])"
    assert results.to_polars()["at"].to_list() == [None, datetime(2024, 3, 5, tzinfo=UTC)]
    table = notes.query("* | stats max(n) as n, max(t) as `<i>` by _id")
    assert table.to_pandas()["n"].tolist()[1:] == [2**62, 2**62]
    assert "&lt;i&gt;" in table._repr_html_() and "<i>" not in table._repr_html_()
