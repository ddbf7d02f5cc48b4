"""`laurus-dsl search`."""

import csv
import io
import json

import pytest

from laurus_dsl.cli.main import main
from support import books
from support.servers import ENGINES, serving


@pytest.fixture(scope="module", params=ENGINES)
def where(request, tmp_path_factory):
    with serving(request.param, tmp_path_factory.mktemp("search") / "index") as target:
        yield ["--index-dir" if request.param == "embedded" else "--endpoint", books.create(target)]


@pytest.fixture
def search(where, capsys):
    def run(*arguments, code=0):
        assert main(["search", *arguments, *where]) == code
        return capsys.readouterr()

    return run


def test_json(search):
    page = json.loads(search("handbook", "--format", "json").out)
    (hit,) = page.pop("results")
    assert page == {"more": False, "complete": True, "diagnostics": []}
    assert list(hit) == ["id", "score", "document"] and hit["id"] == "rust"
    assert hit["document"]["cover"] == "+/8A"
    assert hit["document"]["place"] == {"lat": 35.5, "lon": 139.8}


def test_geo_hits_have_a_distance(search):
    query = "place:geo_distance(35.6, 139.8, 50km)"
    assert json.loads(search(query, "--format", "jsonl").out)["distance"] == pytest.approx(
        11119, 1e-3
    )
    assert "11.1 km" in search(query).out


def test_csv(search):
    output = search("handbook", "--format", "csv", "--fields", "year,place,vec,cover").out
    (row,) = csv.DictReader(io.StringIO(output))
    assert list(row) == ["id", "score", "year", "place", "vec", "cover"]
    assert (row["year"], row["cover"]) == ("-5", "'+/8A")
    assert json.loads(row["place"]) == {"lat": 35.5, "lon": 139.8}
    assert json.loads(row["vec"]) == pytest.approx([1, 0, 0], abs=0.01)


def test_a_query_and_a_sort_may_start_with_a_dash(search):
    output = search("-spam", "--sort", "-year", "--fields", "year", "--limit", "2").out
    assert [line.split()[::2] for line in output.splitlines()[2:]] == [
        ["tokyo", "2022"],
        ["both", "2020"],
    ]


def test_counts(search):
    assert search("rust", "--count").out == "2\n"
    assert json.loads(search("rust", "--count", "--format", "json").out)["count"] == 2
    listed = search("*", "--count-by", "tag", "--limit", "2", "--format", "csv")
    assert listed == ("value,count\nNew York,2\nc++,1\n", "The commonest 2 of 3 values.\n")


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "csv"])
def test_warnings_and_the_clause_that_empties_a_result_go_to_standard_error(search, format):
    output = search("the rust AND tag:nope", "--format", format)
    assert "`the` cannot be searched for" in output.err
    assert "`tag:nope`" in output.err and "tag:nope" not in output.out


def test_exit_codes(search):
    assert "Did you mean `title`?" in search("titel:rust", code=1).err
    assert "Did you mean `year`?" in search("rust", "--fields", "yaer", code=2).err


@pytest.mark.parametrize(
    ("arguments", "meant"), [(["serach"], "search"), (["search", "a", "--format", "cvs"], "csv")]
)
def test_a_misspelt_choice_gets_a_suggestion(capsys, arguments, meant):
    with pytest.raises(SystemExit):
        main(arguments)
    assert f"maybe you meant '{meant}'?" in capsys.readouterr().err
