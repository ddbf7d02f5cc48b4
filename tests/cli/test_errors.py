"""What an error repeats of its input: a bounded piece, and no control characters."""

from contextlib import suppress

import pytest

from laurus_dsl import LaurusError, Schema
from laurus_dsl.cli.main import main

VALUES = {
    "word": "x" * 50_000,
    "words": "x y " * 10_000,
    "lines": "x\n" * 20_000,
    "controls": "\x1b[2J\x07\x9b\r",
}


@pytest.mark.parametrize("value", VALUES.values(), ids=VALUES)
@pytest.mark.parametrize(
    "command",
    [
        "{}",
        "rule {}",
        "check {}",
        "check --{}",
        "check --format {}",
        "check --config {}",
        "search x y -{}",
        "search x --limit {}",
        "search x --index-dir {}",
        "compile x --schema {}",
    ],
)
def test_commands(command, value, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with suppress(SystemExit):
        main([word.format(value) for word in command.split()])
    error = capsys.readouterr().err.partition("error: ")[2]
    assert 0 < len(error) < 1_000
    assert error.count("\n") <= 30 and error.replace("\n", "").isprintable()


def test_the_cause_outlives_a_long_path():
    with pytest.raises(LaurusError) as raised:
        Schema.from_file("start/" + "folder/" * 300 + "schema.toml")
    message = str(raised.value)
    assert len(message) < 350
    assert "start/" in message and "/schema.toml: No such file" in message
