"""A small schema and plain backend searches, for tests of what is stored."""

from laurus_dsl.engines.laurus.lowering.search import QueryVector, Search
from laurus_dsl.engines.laurus.lowering.tree import Between, Token, Tokens
from laurus_dsl.plan.tree import EVERYTHING

SCHEMA = {
    "fields": {
        "title": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "year": {"Integer": {}},
        "price": {"Float": {}},
        "active": {"Boolean": {}},
        "created": {"DateTime": {}},
        "place": {"Geo": {}},
        "position": {"Geo3d": {}},
        "blob": {"Bytes": {}},
        "vec": {"Flat": {"dimension": 2}},
    },
    "default_fields": ["title"],
}


def found(index, node=EVERYTHING):
    """The ids that one lowered query finds, sorted, with repeats."""
    if not hasattr(index.engine, "backend"):
        return sorted(hit.id for hit in index.scan(_as_query(node)))
    return sorted(
        row.id for row in index.engine.backend.search(Search(node, 100_000), index.schema)
    )


def _as_query(node):
    """For an engine that does not take laurus's own clauses."""
    match node:
        case Token(field, text) | Tokens(field, [text]):
            return f'{field}:"{text}"'
        case Between(field, low, high):
            return f"{field}:[{low} TO {high}]"
    assert node is EVERYTHING
    return "*"


def near(index, vector=(1, 1), field="vec"):
    if not hasattr(index.engine, "backend"):
        return sorted(hit.id for hit in index.search(f"{field}:{list(vector)}", limit=1000).hits)
    search = Search(None, 100_000, vectors=[QueryVector(field, list(vector))])
    return sorted(row.id for row in index.engine.backend.search(search, index.schema))


def edition(title, count):
    """`count` documents that share a title, and have ids "0", "1" and so on."""
    return [(str(n), {"title": title, "year": n, "vec": [1, n]}) for n in range(count)]


def assert_whole(index, title, count):
    """Check that the index holds exactly `edition(title, count)`, in each of its parts."""
    ids = sorted(map(str, range(count)))
    hits = index.search(f"title:{title}", limit=count).hits
    assert sorted((hit.id, hit.fields) for hit in hits) == sorted(edition(title, count))
    assert found(index) == ids
    assert near(index) == ids
