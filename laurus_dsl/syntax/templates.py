"""Template strings: each interpolation is a parameter, so that a value is never syntax."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from string.templatelib import Interpolation, Template, convert
from typing import Any

from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.syntax.limits import MAX_DEPTH
from laurus_dsl.syntax.tree import Token


class TemplateText(str):
    """A template as it was written, with the span of each `{value}` or `"{value}"`.

    It equals the plain string, which means something else: do not key a cache on it.
    """

    holes: Sequence[Span] = ()

    def masked(self) -> str:
        """With each interpolation as a parameter of the same length."""
        letters = list(self)
        for start, end in self.holes:
            letters[start:end] = "$".ljust(end - start, "_")
        return "".join(letters)

    def unmasked(self, masked: str, tokens: Sequence[Token]) -> str:
        """Put the interpolations back. Raises `QueryError` for one that is only part of a value."""
        letters = list(masked)
        for start, end in self.holes:
            letters[start:end] = self[start:end]
            at = bisect_right(tokens, start, key=lambda token: token.end)
            if at < len(tokens) and not _is_whole(tokens[at], Span(start, end), self[start] == '"'):
                message = f"{quoted(self[start:end])} must stand for a whole value"
                hint = "Build the whole word, date or phrase in Python, and interpolate that."
                fault = Diagnostic("bad-parameter", "error", Span(start, end), message, (hint,))
                raise QueryError(self, [fault])
        return "".join(letters)


def _is_whole(token: Token, hole: Span, is_phrase: bool) -> bool:
    if token.type in ("FUZZ", "BOOST"):
        return not is_phrase and (token.start + 1, token.end) == hole
    is_prefix = token.text.endswith("*") and not is_phrase
    return token.type == "PARAM" and (token.start, token.end - is_prefix) == hole


def bind(
    query: str | Template, params: Mapping[str, Any] | None = None
) -> tuple[str, Mapping[str, Any] | None]:
    """The text and the parameters of a query, which may be a template string."""
    if not isinstance(query, Template):
        return query, params
    parts = ["", *_parts(query, 0), ""]
    holes: list[Span] = []
    values, pieces, start = dict(params or {}), [], 0
    for place, part in enumerate(parts):
        piece = part if isinstance(part, str) else _written(part)
        if isinstance(part, Interpolation):
            before, after = parts[place - 1], parts[place + 1]
            in_quotes = isinstance(before, str) and before.endswith('"') and str(after)[:1] == '"'
            in_quotes = in_quotes and not (holes and holes[-1].end == start)
            holes.append(Span(start - in_quotes, start + len(piece) + in_quotes))
            values[f"@{holes[-1].start}"] = _value(part)
        pieces.append(piece)
        start += len(piece)
    text = TemplateText("".join(pieces))
    text.holes = holes
    return text, values


def _parts(template: Template, depth: int) -> Iterator[str | Interpolation[Any]]:
    """A template inside another is the programmer's own syntax, and becomes a group."""
    if depth > MAX_DEPTH:
        raise UsageError(f"Templates are nested deeper than the limit of {MAX_DEPTH} levels.")
    for part in template:
        if isinstance(part, Interpolation) and isinstance(part.value, Template):
            yield from ("(", *_parts(part.value, depth + 1), ")")
        else:
            yield part


def _written(part: Interpolation[Any]) -> str:
    conversion = f"!{part.conversion}" if part.conversion else ""
    spec = f":{part.format_spec}" if part.format_spec else ""
    return f"{{{part.expression or 'value'}{conversion}{spec}}}"


def _value(part: Interpolation[Any]) -> Any:
    value = convert(part.value, part.conversion)
    return format(value, part.format_spec) if part.format_spec else value
