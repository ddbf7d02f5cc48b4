"""Rules about operators, and about words that only look like them."""

from collections.abc import Sequence

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, quoted, replacement
from laurus_dsl.lint.editing import parentheses
from laurus_dsl.lint.rule import Place, Rule, clause_rule
from laurus_dsl.syntax import tree

_SQL = {
    **dict.fromkeys(("=", "=="), "field:value"),
    **dict.fromkeys(("!=", "<>"), "-field:value"),
    "IN": "field:(a OR b)",
    "LIKE": "field:val*",
    "BETWEEN": "field:[1 TO 5]",
}


def _plain_word(clause: tree.Clause | None) -> str:
    """The text of a clause that is a word with nothing attached."""
    if clause and type(value := clause.value) is tree.Word and value.span == clause.span:
        return value.text
    return ""


@clause_rule(
    Rule(
        "lowercase-not",
        "A lower-case `not` is a word",
        "Only `NOT` in capitals prohibits, or any case right after AND. So `rust not java` finds "
        "the documents about Java too. Quote the word if it is meant.",
        "rust not java",
        "rust NOT java",
    ),
    signs=("not", "Not"),
    misread=True,
)
def lowercase_not(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    before = place.before
    if before is None or _plain_word(before) not in ("not", "Not"):
        return None
    message = f"{quoted(_plain_word(before))} is a word here, and prohibits nothing"
    fix = None if place.clause.prefix else replacement(before.span, "NOT")
    return rule.at(before.span, message, "Write `NOT`.", fix=fix)


@clause_rule(
    Rule(
        "sql-syntax",
        "An SQL operator is searched for as a word",
        "`=`, `!=`, `IN`, `LIKE` and `BETWEEN` are not operators, and a comparison needs its "
        "field and a colon before it.",
        "tag IN (news sport)",
        "tag:(news OR sport)",
    ),
    signs=("=", "<", ">", "IN", "LIKE", "BETWEEN"),
    narrowed=r"\s(?:[=<>]|!=|IN|LIKE|BETWEEN)",
    misread=True,
)
def sql_syntax(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    clause = place.clause
    value, span = clause.value, clause.span
    operator = text[slice(*span)]
    if type(value) is tree.Word and clause.field and clause.field.end < value.start:
        operator, span = value.text, value.span  # As in `tag: IN (a, b)`.
    elif not _plain_word(place.before).isidentifier() or clause.field:
        return None
    elif type(value) is tree.Comparison and place.field_name is None and operator[:2] != "<>":
        span = value.operator.span
        meant = f"{_plain_word(place.before)}:{value.operator.text}{value.bound.text}"
        return rule.at(span, "This comparison has no field", f"Write {quoted(meant)}.")
    elif operator.startswith("<>"):
        operator, span = "<>", Span(span.start, span.start + 2)
    following = text[span.end : span.end + 20].lstrip()
    wanted = {"IN": ("(", "["), "LIKE": ("'", '"', "%"), "BETWEEN": tuple("'\"0123456789")}
    if operator not in _SQL or not following or not following.startswith(wanted.get(operator, "")):
        return None
    return rule.at(span, f"`{operator}` is not an operator", f"Write `{_SQL[operator]}`.")


@clause_rule(
    Rule(
        "trailing-comment",
        "A comment follows a query on its line",
        "`#` starts a comment only at the start of a line. Anywhere else, the words after it are "
        "searched for.",
        "tag:news # weekly digest",
        "# weekly digest\ntag:news",
    ),
    signs=("#",),
    misread=True,
)
def trailing_comment(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    if place.before is None or _plain_word(place.clause) != "#":
        return None
    start = place.clause.start
    end = text.find("\n", start)
    message = "This is no comment: the words after `#` are searched for"
    span = Span(start, len(text) if end < 0 else end)
    return rule.at(span, message, "Put it on a line of its own.")


MIXED_AND_OR = Rule(
    "mixed-and-or",
    "AND is mixed with OR, without parentheses",
    "AND binds tighter here, but laurus 0.13 and Lucene read the mixture otherwise, and so may the "
    "next reader. The fix writes out the reading that is used.",
    "rust OR java AND tutorial",
    "rust OR (java AND tutorial)",
)


def find_mixtures(parts: Sequence[tree.Chain], found: list[Diagnostic]) -> None:
    for part in parts:
        if type(part) is tree.Clause:
            if type(part.value) is tree.Group:
                find_mixtures(part.value.chains, found)
            continue
        inner: Sequence[tree.Chain] = part.operands  # type: ignore[union-attr]
        if type(part) is tree.Or and tree.And in map(type, inner):
            runs = (operand for operand in inner if type(operand) is tree.And)
            edits = tuple(edit for run in runs for edit in parentheses(run))
            fix = Fix("Put the AND runs in parentheses", edits, safe=True)
            message = "AND and OR are mixed without parentheses"
            hint = "AND binds tighter. Add parentheses to say which grouping is meant."
            found.append(MIXED_AND_OR.at(part.span, message, hint, fix=fix))
        find_mixtures(inner, found)
