"""Small queries of the kinds that people report as bugs."""

import json
from pathlib import Path

import pytest

from laurus_dsl import QueryError, Schema
from support.servers import KINDS, fresh_index

EVERYDAY = json.loads(Path(__file__).with_name("everyday.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", params=KINDS)
def everyday(request, tmp_path_factory):
    with fresh_index(request.param, tmp_path_factory.mktemp("everyday") / "index") as index:
        index.create_index(Schema.from_json(json.dumps(EVERYDAY["schema"])))
        index.put_documents(EVERYDAY["documents"].items())
        index.commit()
        yield index


@pytest.mark.parametrize("case", EVERYDAY["cases"], ids=lambda case: case["query"][:40])
def test_everyday_query(everyday, case):
    if case.get("error"):
        with pytest.raises(QueryError):
            everyday.search(case["query"])
    else:
        hits = everyday.search(case["query"], limit=50).hits
        assert sorted(hit.id for hit in hits) == case["hits"]


def test_a_field_that_another_client_added_is_not_called_unknown(everyday):
    from laurus_dsl.schema.fields import read_field

    everyday.search("rust")
    everyday.engine.add_fields([read_field("added", {"Text": {}}, {})])
    assert everyday.search("added:x").hits == []
