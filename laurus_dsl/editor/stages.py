"""The columns that a stage being typed can name."""

from laurus_dsl.editor.reading import Step
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.columns import document_fields, with_columns
from laurus_dsl.semantics.reader import read_query


class Scopes:
    """The schema that applies at each step of one text. None where that cannot be told."""

    def __init__(self, text: str, schema: Schema | None) -> None:
        self._text = text
        self._schema = schema
        self._by_pipe: dict[int, Schema | None] = {}

    def at(self, step: Step) -> Schema | None:
        if step.stage is None or self._schema is None:
            return self._schema
        pipe = step.stage.pipe
        if pipe not in self._by_pipe:
            syntax, typed, found = read_query(self._text[:pipe], self._schema)
            columns = typed.pipeline and typed.pipeline.columns
            is_unclear = syntax is None or (
                syntax.stages and any(f.severity == "error" for f in found)
            )
            fields = columns or document_fields(self._schema, typed.has_centres)
            self._by_pipe[pipe] = None if is_unclear else with_columns(self._schema, fields)
        return self._by_pipe[pipe]
