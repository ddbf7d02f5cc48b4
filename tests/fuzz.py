"""Coverage-guided fuzzing: `python -m tests.fuzz TARGET -max_total_time=600 [CORPUS_DIR]`.

A target passes if it raises nothing but our own errors. libFuzzer's flags cap time and memory.
Seed the corpus from examples/: from nothing, `schema` never gets past the TOML and JSON parsers.
"""

import io
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(
    include=["laurus_dsl"], exclude=["laurus_dsl.engines.laurus.server.proto"]
):
    from laurus_dsl.compiler import Compiler
    from laurus_dsl.editor.completion import complete
    from laurus_dsl.editor.highlighting import highlight
    from laurus_dsl.errors import LaurusError
    from laurus_dsl.index.explain import explain
    from laurus_dsl.lint.linter import Linter
    from laurus_dsl.loading.load import check_stream
    from laurus_dsl.loading.options import LoadOptions
    from laurus_dsl.schema.model import Schema
    from laurus_dsl.schema.validation import validate_schema
    from laurus_dsl.syntax.printer import format_query

from tests.support.generated import SCHEMA as FIELDS
from tests.support.query_files import split_queries

SCHEMA = Schema(FIELDS)
COMPILER = Compiler(SCHEMA)
LINTERS = [Linter(SCHEMA, raw=True), Linter(None)]
PARAMS = {"s": "x y", "n": 3, "l": [1.0, 2.0], "p": {"lat": 1, "lon": 2}, "b": True}


def query(data):
    text = data.decode(errors="surrogateescape")
    highlight(text, SCHEMA)
    complete(text, len(text), SCHEMA)
    compiled = COMPILER.compile(text, PARAMS)
    explain(compiled)
    compiled.request.SerializeToString()


def query_file(data):
    text = data.decode(errors="replace")

    for passage in split_queries(text):
        for linter in LINTERS:
            linter.check_query(passage.query)
        with suppress(LaurusError):
            tidy = format_query(passage.query)
            assert format_query(tidy) == tidy


def schema(data):
    text = data.decode(errors="replace")
    read = Schema.from_json(text) if text.startswith("{") else Schema.from_toml(text)
    with suppress(LaurusError):
        Compiler(read).compile('x "y z" w* 1')
    validate_schema(read)
    assert Schema.from_toml(read.to_toml()).fields.keys() == read.fields.keys()


def documents(data):
    for known in (SCHEMA, None):
        with suppress(LaurusError):
            check_stream(io.BytesIO(data), "data", LoadOptions(schema=known))


def main():
    targets = {target.__name__: target for target in (query, query_file, schema, documents)}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"Name a target: {', '.join(targets)}.")
    target = targets[sys.argv.pop(1)]

    def one_input(data):
        with suppress(LaurusError):
            target(data)

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
