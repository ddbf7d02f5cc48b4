"""Text in any script, word forms, lists and field names, on every engine."""

import json
import random

import laurus
import pytest

from laurus_dsl import DocumentError, Schema, SchemaError
from laurus_dsl.schema import universal
from laurus_dsl.schema.analysis import OWN
from support.servers import ENGINES, fresh_index


def text(analyzer):
    return {"Text": {"analyzer": analyzer}}


FIELDS = {
    "t": text("universal"),
    "en": text("universal:en"),
    "de": text("list:de"),
    "notes": text("list"),
    "tags": text("keywords"),
    "sizes": {"Integer": {"multi_valued": True}},
}
DOCUMENTS = {
    "a": {
        "t": "Le cafe\u0301 İzmir Straße œuvre ﬁn",
        "en": "Cheap running shoes",
        "sizes": [38, 44],
    },
    "b": {"t": "CAFE Ｔｏｋｙｏ ｶﾒﾗ Acme™ C++11", "en": "One lost shoe", "sizes": [42]},
    "c": {"t": "東京都のガイド C# мой ΟΔΟΣ", "en": "Big cities", "de": ["Alte Häuser", "Baum"]},
    "d": {"t": "京都府のカイト C мои 🌮 ❤️ 🇯🇵", "notes": ["machine learning", "go"], "sizes": []},
    "e": {"t": "ฉันชอบกินข้าวผัด vitamin A issue#12", "notes": ["sewing machine", "learning"]},
    "f": {"t": "vitamin D हिन्दी", "tags": ["lang::c++", "on hold"], "notes": []},
    "g": {"tags": ["lang::c", 'say "hi"', "hold"]},
}
HITS = {
    "t:cafe": "ab",
    "t:CAFÉ": "ab",
    "t:izmir": "a",
    "t:strasse": "a",
    "t:oeuvre": "a",
    "t:fin": "a",
    "t:tokyo": "b",
    "t:カメラ": "b",
    "t:acme": "b",
    "t:caf*": "ab",
    "t:οδος": "c",
    "t:c++": "b",
    "t:C#": "c",
    "t:c": "d",
    "t:issue": "e",
    "t:мой": "c",
    "t:мои": "d",
    "t:東京都": "c",
    "t:京都": "cd",
    "t:ガイド": "c",
    "t:カイト": "d",
    "t:ข้าว": "e",
    "t:東京*": "c",
    "t:🌮": "d",
    "t:❤": "d",
    "t:🇯🇵": "d",
    "t:🇵🇯": "",
    't:"vitamin a"': "e",
    "t:हिन्दी": "f",
    "en:shoe": "ab",
    "en:city": "c",
    "en:runs": "a",
    'en:"shoe"': "b",
    "en:*hoe": "b",
    "-en:shoes AND en:*": "c",
    "de:haus": "c",
    "(en:shoe en:run en:big)~2": "a",
    'notes:"machine learning"': "d",
    'notes:"machine learning"~3': "d",
    "notes:*": "de",
    "notes:machine-l*": "d",
    "notes:(sewing AND learning)": "e",
    'tags:"lang::c++"': "f",
    "tags:hold": "g",
    'tags:"on hold"': "f",
    "tags:lang*": "fg",
    r'tags:"say \"hi\""': "g",
    "tags:[h TO i]": "g",
    "tags:hol~1": "g",
    "tags:/on.*/": "f",
    "sizes:>43": "a",
    "sizes:[40 TO 43]": "b",
    "sizes:*": "ab",
    "NOT sizes:44": "bcdefg",
}


@pytest.fixture(scope="module", params=ENGINES)
def texts(request, tmp_path_factory):
    with fresh_index(request.param, tmp_path_factory.mktemp("texts") / "index") as index:
        index.create_index({"fields": FIELDS})
        index.put_documents(DOCUMENTS)
        index.commit()
        yield index


@pytest.mark.parametrize(("query", "ids"), HITS.items())
def test_hits(texts, query, ids):
    results = texts.search(query)
    assert ("".join(sorted(hit.id for hit in results.hits)), results.complete) == (ids, True)
    assert texts.count(query) == len(ids)


def test_documents_and_schema_come_back_as_given(texts):
    given = {id: {k: v for k, v in each.items() if v != []} for id, each in DOCUMENTS.items()}
    assert {hit.id: hit.fields for hit in texts.scan()} == given
    assert texts.get_documents("c") == [given["c"]]
    assert texts.get_schema().to_dict() == Schema({"fields": FIELDS}).to_dict()
    assert dict(texts.count_by("sizes").values) == {38: 1, 42: 1, 44: 1}
    with pytest.raises(DocumentError, match=r"U\+001F"):
        texts.put_document("x", {"tags": ["a\x1fb"]})


@pytest.mark.parametrize("kind", ENGINES)
def test_fields_are_added_and_changed_by_their_short_names(kind, index):
    index.create_index({"fields": {"t": {"Text": {}}}})
    index.put_document("a", {"t": "cafés", "new": ["x y", "z"]})
    index.add_field("tags", text("keywords"))
    index.update_field("tags", text("list:en"), reindex=True)
    index.update_field("t", text("universal"), reindex=True)
    index.put_document("b", {"tags": ["red shoes"]})
    index.commit()
    assert index.count("t:cafes") == index.count("tags:shoe") == index.count("new:z") == 1
    with pytest.raises(SchemaError, match="unknown language `english`"):
        index.add_field("x", text("universal:english"))
    if kind == "embedded":
        index.update_field("t", text("list:fr"), reindex=True)
        assert index.search("t:cafe").hits[0].fields == {"t": ["cafés"], "new": ["x y", "z"]}


def test_the_clients_tokens_are_the_engines():
    rng = random.Random(1)
    letters = "aCz+#1_ -.éİßẞŒøйЙёΣςﬁ½™ｶﾞカガ東ー한กำ้🌮\ufe0f\u200d🇯🇵\u0301\u0306hिन्مَـ\x1f"
    samples = ["".join(rng.choices(letters[: rng.choice([9, 99])], k=8)) for _ in range(400)]
    schema = Schema({"fields": {"t": text("u")}, "analyzers": {"u": universal.DEFINITION}})
    engine = laurus.Index(schema=laurus.Schema.from_toml(schema.to_toml()))
    engine.put_documents([(str(n), {"t": sample}) for n, sample in enumerate(samples)])
    engine.commit()
    for n, sample in enumerate(samples):
        if tokens := OWN["universal"].tokens(sample):
            found = engine.search(laurus.PhraseQuery("t", tokens), limit=999)
            assert str(n) in [row.id for row in found], json.dumps(sample)
            assert OWN["universal"].tokens(" ".join(tokens)) == tokens, json.dumps(sample)
