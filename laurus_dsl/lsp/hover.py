"""What to say about the field, function or word under the pointer."""

from laurus_dsl.diagnostics import Span
from laurus_dsl.editor.reading import Step, read
from laurus_dsl.editor.stages import Scopes
from laurus_dsl.schema.dates import calendar_span, format_instant
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.syntax.functions import FUNCTIONS
from laurus_dsl.syntax.stages import STAGE_FUNCTIONS, STAGES
from laurus_dsl.syntax.tree import Quoted, Word

_OPERATORS = {
    "AND": "Both clauses must match. AND binds tighter than OR.",
    "OR": "Either clause may match.",
    "FUZZ": "After a word, the most edits (2 by default); after a phrase, the widest gap; "
    "after a group, how many of its clauses must match.",
    "IN": "The field has any of these values.",
    "BOOST": "Multiplies the clause's score.",
}


def hover(text: str, offset: int, schema: Schema | None) -> tuple[Span, str] | None:
    """A span of the query and plain text about it."""
    for step in read(text, schema).steps:
        if step.token.start <= offset < step.token.end and step.fits:
            schema = Scopes(text, schema).at(step)
            name = step.token.text if step.names_columns else step.field
            about = _about(step, schema.queryable.get(name or "") if schema else None)
            return (step.token.span, about) if about else None
    return None


def _about(step: Step, field: Field | None) -> str | None:
    token = step.token
    if token.type == "FUNCTION":
        function = (STAGE_FUNCTIONS if step.names_columns else FUNCTIONS).get(
            token.text[:-1].lower()
        )
        return function and f"{function.signature}\n{function.summary}, as in {function.example}"
    if token.type in ("STAGE", "WHERE"):
        form = STAGES[token.text.lower()]
        return f"{form.signature}\n{form.summary}, as in {form.example}"
    if step.names_columns:
        return f"{field.name}: {field.label}" if field else None
    if token.type in ("PREFIX", "LOWER_NOT"):
        return "The clause must match." if token.text == "+" else "The clause must not match."
    if field and token.type == "FIELD":
        options = (f"{key} = {value}" for key, value in field.options.items())
        return f"{field.name}: {field.label}\n{', '.join(options)}".strip()
    if token.type == "REGEX":
        return "A regular expression, which must match a whole word or keyword."
    if field and isinstance(token, (Word, Quoted)):
        return _value(token, field)
    return _OPERATORS.get(token.type)


def _value(token: Word | Quoted, field: Field) -> str | None:
    if field.kind == FieldType.DATETIME:
        try:
            return " to ".join(map(format_instant, dict.fromkeys(calendar_span(token.content))))
        except ValueError:
            return None
    if field.kind != FieldType.TEXT or not field.analyzer.has_tokens or {"*", "?"} & {*token.text}:
        return None
    tokens = field.analyzer.tokens(token.content)
    return f"Searched in {field.name} as: {' '.join(tokens)}" if tokens else "Not indexed."
