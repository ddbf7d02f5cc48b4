"""Rules about operators, and about words that only look like them."""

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
    sign=r"not\b|Not\b",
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
        "mixed-and-or",
        "AND is mixed with OR, without parentheses",
        "AND binds tighter here, but laurus 0.13 and Lucene read the mixture otherwise, and so "
        "may the next reader. The fix writes out the reading that is used.",
        "rust OR java AND tutorial",
        "rust OR (java AND tutorial)",
    ),
    sign=r"(?:OR|[oO]r|oR)\b(?<!\w..)|\|\|",
)
def mixed_and_or(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    run = place.holder
    if type(run) is not tree.And or run.operands[0] is not place.clause:
        return None
    chain = place.chain
    if type(chain) is not tree.Or:
        return None
    runs = (operand for operand in chain.operands if type(operand) is tree.And)
    if next(runs) is not run:
        return None
    edits = tuple(edit for each in (run, *runs) for edit in parentheses(each))
    return rule.at(
        chain.span,
        "AND and OR are mixed without parentheses",
        "AND binds tighter. Add parentheses to say which grouping is meant.",
        fix=Fix("Put the AND runs in parentheses", edits, safe=True),
    )


@clause_rule(
    Rule(
        "sql-syntax",
        "An SQL operator is searched for as a word",
        "`=`, `!=`, `IN`, `LIKE` and `BETWEEN` are not operators, and a comparison needs its "
        "field and a colon before it.",
        "tag IN (news sport)",
        "tag:(news OR sport)",
    ),
    sign=r" (?:[=<>!]|IN|LIKE|BETWEEN)",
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
    sign=r"#\s",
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
