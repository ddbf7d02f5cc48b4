"""Which values laurus 0.13 reads as we do, and how to spell the others so that both agree."""

import re
import sys
from decimal import Decimal
from typing import NamedTuple

from laurus_dsl.engines.laurus.lowering.spelling import is_bare, unquotable
from laurus_dsl.schema.dates import SECOND
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.syntax import tree

# The engine's own terminals. Its words are letters, digits, `_`, `-` and a few escapes.
_is_term = re.compile(r'(?:[\w-]|\\[-+!(){}\[\]^"~*?:\\/])+').fullmatch
_is_pattern = re.compile(r"[\w*?]+").fullmatch
_is_argument = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?").fullmatch
_is_epoch = re.compile(r"0|-?[0-9]{9,11}").fullmatch
_looks_typed = re.compile(r"[-+.]?[0-9][-+:/.0-9TZe]*|now(?:[-+].*)?").fullmatch
_OURS = ("geo_polygon", "geo_nearest", "geo3d_altitude")
_FUNCTIONS = {q.Within: "distance", q.Box: "bbox", q.Nearest: "nearest"}


class Reading(NamedTuple):
    """One clause on one field. `node` is what it means to us."""

    clause: tree.Clause
    field: Field
    node: q.Node | None
    #: The schema's vector fields, or None without a schema.
    vector_fields: tuple[str, ...] | None


def decimal(number: float) -> str:
    return format(Decimal(repr(number)), "f").removesuffix(".0")


def trouble(reading: Reading) -> str | None:
    """How the engine goes wrong with this value, to follow "laurus 0.13", if it does."""
    value, field = reading.clause.value, reading.field
    if isinstance(value, tree.Param) or isinstance(reading.node, q.Unknown):
        return "has no parameters"
    if isinstance(value, tree.Quoted) and value.text[0] != '"':
        return 'knows no quotes but `"`'
    if isinstance(value, tree.Regex):
        return "has no regular expressions"
    if isinstance(reading.node, q.KeywordRange):
        return "has no ranges of keywords"
    if isinstance(value, tree.Call) and (
        field.kind == FieldType.TEXT or value.name.lower() in _OURS
    ):
        return f"has no `{value.name.lower()}`"
    if isinstance(value, tree.Call):
        if value.name.lower() == "doc" or not all(map(_is_plain_number, value.arguments)):
            return "takes only plain numbers in a function: no units, `wgs84`, `doc` or `.5`"
        if isinstance(node := reading.node, q.Nearest) and not _last_is_digits(value):
            return "takes only digits for the number of nearest documents"
        crosses = isinstance(node, q.Box) and node.low[1] > node.high[1]
        return "refuses a box that crosses the date line" if crosses else None
    if isinstance(value, tree.Vector):
        return "takes no vector in a query string"
    if isinstance(value, tree.Comparison):
        return "has no comparisons"
    if isinstance(value, tree.Range):
        return _range_trouble(value, reading)
    assert not isinstance(value, tree.Group)
    if field.is_vector:
        return "has no escapes" if "\\" in value.text else None
    if field.kind != FieldType.TEXT:
        return _equality_trouble(value, reading)
    if isinstance(value, tree.Quoted):
        return _phrase_trouble(value, reading)
    return _word_trouble(value.text, reading)


def _is_plain_number(item: tree.Item) -> bool:
    return isinstance(item, tree.Word) and bool(_is_argument(item.text))


def _last_is_digits(call: tree.Call) -> bool:
    last = call.arguments[-1]
    return isinstance(last, tree.Word) and last.text.isdigit()


def _range_trouble(value: tree.Range, reading: Reading) -> str | None:
    bounds = [b.text if isinstance(b, tree.Token) else "" for b in (value.low, value.high)]
    closed = [bound.strip('"') for bound in bounds if bound != "*"]
    if value.low_inclusive != value.high_inclusive:
        return "refuses a range with two kinds of bracket"
    if not closed:
        return "finds nothing in a range that is open at both ends"
    if reading.field.kind == FieldType.DATETIME:
        return None if all(map(_is_epoch, closed)) else "compares dates only as epoch seconds"
    plain = all(as_number(bound) is not None for bound in closed)
    return None if plain else "takes only plain numbers as bounds"


def _equality_trouble(value: tree.Word | tree.Quoted, reading: Reading) -> str | None:
    """The engine looks for the value's digits as a word."""
    typed, node = value.text.strip('"'), reading.node
    if isinstance(node, q.Exists):
        boolean = reading.field.kind == FieldType.BOOLEAN
        return None if boolean else "reads `*` as a wildcard, which stops at 50 values"
    if isinstance(node, q.Flag):
        return "has no escapes" if "\\" in typed else None
    if reading.field.kind == FieldType.DATETIME:
        return None if _is_epoch(typed) and typed[0] != "-" else "finds nothing for a date"
    if typed.isdigit() and typed == str(as_number(typed)):
        return None
    return "reads a number as a word, without its sign or fraction"


def _phrase_trouble(value: tree.Quoted, reading: Reading) -> str | None:
    typed, analyzer = value.text[1:-1], reading.field.analyzer
    alike = analyzer.modelled and analyzer.tokens(typed) == analyzer.tokens(value.content)
    if '"' in typed or ("\\" in typed and not alike):
        return "has no escapes between quotes"
    if isinstance(node := reading.node, q.Phrase) and len(node.words) > len(node.tokens):
        return "leaves the stop words out of a phrase"
    if not typed:
        return "never finds an empty value" if reading.field.name != "_id" else None
    for hazard in unquotable(reading.vector_fields or ()).finditer(typed):
        spacing = hazard[0] != ":" and not typed[hazard.end() :].lower().startswith(("and ", "or "))
        if not (spacing and reading.field.is_analysed):
            return "changes the text between these quotes before it searches"
    return None


def _word_trouble(word: str, reading: Reading) -> str | None:
    node, analyzer = reading.node, reading.field.analyzer
    if isinstance(node, q.Exists):
        return None
    if isinstance(node, q.Pattern) and not ("*" in word or "?" in word):
        return "matches a CJK word only as a whole token"
    if _is_pattern(word) and not _is_term(word):
        if not isinstance(node, q.Pattern) or len(node.globs) > 1:
            return "does not analyse a pattern"
        return None if analyzer.fold(word) == word else "does not fold the case of a pattern"
    if not _is_term(word) or (word[0] == "-" and reading.clause.field is None):
        return "cannot read punctuation in a bare word"
    if not analyzer.modelled:
        if "\\" in word:
            return "keeps backslashes in a word"
        splits = "-" in word and reading.clause.fuzz is None
        return "may split a word at `-` and accept either part" if splits else None
    tokens = analyzer.tokens(word)
    if node is None or (isinstance(node, (q.Term, q.Fuzzy)) and (tokens or [word]) == [node.token]):
        return None
    if len(tokens) > 1:
        return "does not keep the parts of a word together"
    return "keeps backslashes in a word" if "\\" in word else "does not analyse this word"


def respelled(reading: Reading, prefix: str) -> str | None:
    """The clause without its boost, as both read it. `prefix` is its field and colon, if any."""
    node, value, field = reading.node, reading.clause.value, reading.field
    if isinstance(value, tree.Comparison) and field.kind in (FieldType.INTEGER, FieldType.FLOAT):
        if isinstance(value.bound, tree.Param) or as_number(value.bound.content) is None:
            return None
        bound, operator = value.bound.content, value.operator.text
        sides = f"{bound} TO *" if operator[0] == ">" else f"* TO {bound}"
        return prefix + (f"[{sides}]" if "=" in operator else f"{{{sides}}}")
    # Without a schema, `3.14` may be a number or text, and a bound a number or a year.
    surely_text = isinstance(value, (tree.Word, tree.Quoted)) and not _looks_typed(value.content)
    if (
        reading.vector_fields is None
        and field.kind in (FieldType.TEXT, FieldType.FLOAT)
        and not surely_text
    ):
        return None
    if isinstance(node, q.Range) and field.kind == FieldType.DATETIME:
        bounds = (value.low, value.high) if isinstance(value, tree.Range) else (value,)
        if isinstance(value, tree.Comparison):
            bounds = (value.bound,)
        moves = any(isinstance(b, tree.Token) and "now" in b.text.lower() for b in bounds)
        return None if moves else _dates(node, prefix)
    return _spelled(node, prefix) if node else None


def _dates(node: q.Range, prefix: str) -> str | None:
    """The engine knows only a date's second, so only whole seconds can be spelled."""
    low, after = node.low, None if node.high is None else node.high + 1
    if any(bound is not None and bound % SECOND for bound in (low, after)):
        return None
    first, beyond = (None if bound is None else str(bound // SECOND) for bound in (low, after))
    if not all(_is_epoch(bound) for bound in (first, beyond) if bound):
        return None
    if first and beyond:
        return f"(+{prefix}[{first} TO *] -{prefix}[{beyond} TO *])"
    return f"{prefix}[{first} TO *]" if first else f"{prefix}{{* TO {beyond}}}"


def _spelled(node: q.Node, prefix: str) -> str | None:
    if isinstance(node, q.Bool):
        parts = [_spelled(child, prefix) for child in node.must]
        return f"({' '.join(f'+{part}' for part in parts)})" if parts and all(parts) else None
    if isinstance(node, q.Box) and node.low[1] > node.high[1]:
        (south, west), (north, east) = node.low, node.high
        halves = ((south, west, north, 180.0), (south, -180.0, north, east))
        return f"({' '.join(prefix + _call(node, *half) for half in halves)})"
    value = _value(node)
    return value and prefix + value


def _value(node: q.Node) -> str | None:
    match node:
        case q.Term(token=token):
            return token if is_bare(token) and token.isascii() else _quoted(token)
        case q.Phrase(tokens=tokens, slop=slop):
            return _quoted(" ".join(tokens), slop)
        case q.Unanalysed(text=text, slop=slop):
            return _quoted(text, slop)
        case q.Similar(source=str(text)):
            return _quoted(text)
        case q.Fuzzy(token=token, distance=distance):
            return f"{token}~{distance}" if is_bare(token.replace("-", "_")) else None
        case q.Pattern(globs=(glob,)):
            return "".join(glob) if all(is_bare(part) for part in glob[::2] if part) else None
        case q.Flag(value=value):
            return str(value).lower()
        case q.Range(low=low, high=high):
            return f"[{' TO '.join('*' if b is None else _number(b) for b in (low, high))}]"
        case q.Exists(field=field) if field.kind in (FieldType.INTEGER, FieldType.FLOAT):
            return f"[{-sys.float_info.max} TO *]"
        case q.Within(centre=tuple(centre), radius=radius):
            return _call(node, *centre, radius)
        case q.Nearest(centre=tuple(centre), count=count) if len(centre) == 3:
            return _call(node, *centre, count)
        case q.Box(low=low, high=high):
            return _call(node, *low, *high)
    return None


def _quoted(text: str, slop: int | None = None) -> str | None:
    if not text or '"' in text or "\\" in text or "\n" in text:
        return None
    return f'"{text}"~{slop}' if slop else f'"{text}"'


def _number(number: float) -> str:
    return repr(number).removesuffix(".0")


def _call(node: q.GeoLeaf, *numbers: float) -> str:
    name = f"{node.field.kind.lower()}_{_FUNCTIONS[type(node)]}"
    return f"{name}({', '.join(map(_number, numbers))})"
