"""`laurus-dsl compile` and `laurus-dsl explain`."""

import json

import pytest

from laurus_dsl import connect
from laurus_dsl.cli import search
from laurus_dsl.cli.main import main
from laurus_dsl.cli.parser import Parser

SCHEMA = {"fields": {"title": {"Text": {}}, "year": {"Integer": {}}}}


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    return ["--schema", str(tmp_path / "schema.json")]


def test_compile_prints_the_request(schema, capsys):
    assert main(["compile", *schema, "-year:$y", "--param", "y=5", "--limit", "3"]) == 0
    output = capsys.readouterr()
    assert (json.loads(output.out), output.err) == ({"query": "(-(year:[5 TO 5]))", "limit": 3}, "")


def test_compile_says_when_one_request_is_not_the_whole_plan(schema, capsys):
    assert main(["compile", *schema, "ru*"]) == 0
    assert "may not give the exact answer" in capsys.readouterr().err


def test_a_bad_query_exits_1_with_carets(schema, capsys):
    assert main(["compile", *schema, "rust AND titel:x"]) == 1
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.splitlines()[:4] == [
        "error[unknown-field]: There is no field `titel`",
        "  rust AND titel:x",
        "           ^^^^^",
        "  hint: Did you mean `title`?",
    ]


@pytest.mark.parametrize("options", [[], ["--schema", "missing.json"], ["--index-dir", "missing"]])
def test_wrong_usage_exits_2(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["compile", *options, "x"]) == 2
    assert list(tmp_path.iterdir()) == []


def test_explain_without_an_index_shows_the_plan(schema, capsys):
    assert main(["explain", *schema, "ru*", "--format", "json"]) == 0
    explanation = json.loads(capsys.readouterr().out)
    assert explanation["query"]["words"] == "title has words like `ru*`"
    assert explanation["steps"][1]["workarounds"] == ["expansion-cap"]


def test_explain_with_an_index_counts_each_clause(tmp_path, capsys):
    with connect(tmp_path / "index") as index:
        index.create_index(SCHEMA)
        index.put_documents([("a", {"title": "rust", "year": 1}), ("b", {"title": "rust"})])
    assert main(["explain", "--index-dir", str(tmp_path / "index"), "rust AND year:>1"]) == 0
    assert capsys.readouterr().out.splitlines()[:4] == [
        "Query",
        "  all of  (0 documents)",
        "  ├─ required: title has the word `rust`  (2 documents)",
        "  └─ required: year is at least 2  (0 documents)",
    ]


@pytest.mark.parametrize("word", ["-hello", "-o", "-open:true", "-5", "-5x", "-a b", "-x=1"])
def test_a_word_with_one_dash_is_a_value(word):
    parser = Parser()
    search.configure(parser)
    args = parser.parse_args([word, "--sort", word, "--param", word, "--fields", word])
    assert (args.query, args.sort, args.param, args.fields) == (word, word, [word], [word])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["a", "-b"], "unrecognized arguments: -b"), (["a", "--limit", "-x"], "int value: '-x'")],
)
def test_usage_errors_show_such_a_word_as_typed(capsys, arguments, message):
    with pytest.raises(SystemExit):
        main(["search", *arguments])
    assert message in capsys.readouterr().err
