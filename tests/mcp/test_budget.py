import json
import random
import re

import msgspec
import pytest

from laurus_dsl.mcp.budget import fit

MARK = re.compile(r"…\[(\d+) more characters cut]$")
LONG = " ".join(f"word{number}東" for number in range(6_000))


@pytest.fixture
def long_books(client):
    entries = [{"id": f"b{n:02}", "document": {"title": "rust", "body": LONG}} for n in range(12)]
    client.text("put_documents", documents=entries)
    client.text("commit")
    return client


def test_long_texts_are_cut_before_hits_are_given_up(long_books):
    text = long_books.text("search", query="title:rust")
    page = json.loads(text)
    assert 18_000 < len(text) < 21_000
    assert len(page["results"]) == 10
    body = page["results"][0]["document"]["body"]
    mark = MARK.search(body)
    assert (body[: mark.start()], int(mark[1])) == (LONG[: mark.start()], len(LONG) - mark.start())
    assert f"cut to {mark.start()} characters" in page["notes"][0]


def test_following_next_offset_gives_every_hit_once(long_books):
    ids, offset = [], 0
    while offset is not None:
        page = long_books.json("search", query="title:rust", offset=offset, max_chars=1_500)
        assert len(page["results"]) < 10
        ids += (hit["id"] for hit in page["results"])
        offset = page.get("next_offset")
    assert sorted(ids) == [f"b{n:02}" for n in range(12)]


def test_a_batch_shares_one_budget(long_books):
    assert len(long_books.text("search_batch", queries=["title:rust"] * 5)) < 23_000


def test_a_cut_text_can_be_read_to_its_end(long_books):
    read = ""
    while len(read) < len(LONG):
        reply = long_books.json("get_documents", id="b00", fields=["body"], text_offset=len(read))
        read += MARK.sub("", reply["documents"][0]["body"])
    assert read == LONG


def test_a_cut_text_cannot_be_written_back(long_books):
    (cut,) = long_books.json("get_documents", id="b00")["documents"]
    assert "cut short" in long_books.error("put_document", id="b00", document=cut)
    whole = long_books.json("get_documents", id="b00", max_chars=100_000)
    assert whole == {"id": "b00", "documents": [{"title": "rust", "body": LONG}]}


def test_chunks_come_whole_and_in_pages(client):
    chunks = [{"body": "x" * 400, "year": year} for year in range(3)]
    client.text("add_documents", documents=[{"id": "a", "document": one} for one in chunks])
    first = client.json("get_documents", id="a", max_chars=1_000)
    rest = client.json("get_documents", id="a", max_chars=1_000, offset=first["next_offset"])
    assert (first["documents"], rest["documents"]) == (chunks[:2], chunks[2:])
    assert "next_offset" not in rest


def test_a_list_that_cannot_fit_is_left_out_by_name():
    fitted = fit([{"title": "kept", "vector": [0.123456] * 500}], [0], 1_000, 200)
    assert (fitted.documents, fitted.dropped) == ([{"title": "kept"}], ("vector",))


def test_whatever_the_documents_they_fit():
    pick = random.Random(1)
    values = (7, "short", 'é"\n' * 90, "x" * 5_000, b"\xff" * 3_000, [0.5] * 400)
    for _ in range(200):
        documents = [
            {f"field{n}": pick.choice(values) for n in range(pick.choice((0, 1, 4, 60)))}
            for _ in range(pick.randint(1, 6))
        ]
        budget = pick.choice((400, 1_000, 8_000))
        kept = fit(documents, [0] * len(documents), budget, 200).documents
        assert kept
        assert len(msgspec.json.encode(kept).decode()) <= budget
