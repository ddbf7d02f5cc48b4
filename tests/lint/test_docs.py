"""The examples in docs/linter.md."""

import re
import shlex
from pathlib import Path

from laurus_dsl import Schema
from laurus_dsl.cli.main import main
from laurus_dsl.lint.config import Projects
from laurus_dsl.lint.linter import Linter
from laurus_dsl.lint.rewriting import result
from support.query_files import split_queries

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/linter.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_first_example(monkeypatch, capsys):
    command, _, output = block("console").partition("\n")
    monkeypatch.chdir(ROOT)
    assert main(shlex.split(command)[2:]) == 1
    assert capsys.readouterr().out.startswith(output)


def test_the_configuration(tmp_path):
    (tmp_path / "pyproject.toml").write_text(block("toml"))
    project = Projects().of(str(tmp_path / "q.txt"))
    assert project.ignored_in(str(tmp_path / "drafts/a/q.txt")) == ["unknown-field"]


def test_the_safe_spellings():
    linter = Linter(Schema.from_file(ROOT / "examples/schemas/articles.toml"), raw=True)
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \|$", PAGE.partition("Safe spelling")[2], re.MULTILINE)
    assert len(rows) > 5
    for typed, safe in rows:
        assert result(linter.fix_passages(split_queries(typed))) == safe
