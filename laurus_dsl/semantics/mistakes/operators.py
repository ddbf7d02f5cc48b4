"""Rules about operators, and about words that only look like them."""

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, insertion, quoted, replacement
from laurus_dsl.schema.stop_words import ENGLISH_STOP_WORDS
from laurus_dsl.semantics.mistakes.rule import Place, Rule, clause_rule
from laurus_dsl.syntax import tree

#: In a longer list, `not` is likelier a word of a sentence than a slip.
_MOST_CLAUSES = 4
_SQL = {
    **dict.fromkeys(("=", "=="), "field:value"),
    **dict.fromkeys(("!=", "<>"), "-field:value"),
    "NOT IN": "NOT field IN (a, b)",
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
        "the documents about Java too. Quote the word if it is meant. Sentences are exempt.",
        "rust not java",
        "rust NOT java",
    ),
    sign=r"ot\b(?<=[Nn]ot)",
    misread=True,
)
def lowercase_not(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    before = place.before
    if before is None or _plain_word(before) not in ("not", "Not"):
        return None
    is_formula = place.clause.field or type(place.clause.value) is tree.Group
    if len(place.chains) > _MOST_CLAUSES and not is_formula:
        return None
    message = f"{quoted(_plain_word(before))} is a word here, and prohibits nothing"
    fix = None if place.clause.prefix else replacement(before.span, "NOT")
    return rule.at(before.span, message, "Write `NOT`.", fix=fix)


@clause_rule(
    Rule(
        "not-in-sentence",
        "A sentence in capitals has `NOT` in it",
        "`NOT` is an operator wherever it stands, so the documents with the next word are left "
        "out. Quote it if it is a word, and write `-` if it is not.",
        "DRONE ENGINE NOT STARTING",
        "DRONE ENGINE -STARTING",
    ),
    sign="OT [A-Z]",
    misread=True,
)
def not_in_sentence(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    prefix, value = place.clause.prefix, place.clause.value
    if not prefix or prefix.text != "NOT" or place.field_name or type(value) is not tree.Word:
        return None
    before = _plain_word(place.before)
    is_sentence = len(place.chains) > 2 or before.lower() in ENGLISH_STOP_WORDS
    around = text[max(prefix.start - 100, 0) : prefix.end + 100]
    if not (before and is_sentence and around.isupper()):
        return None
    message = f"`NOT` is an operator here, and leaves out every document with {quoted(value.text)}"
    hint = 'Write `"NOT"` if it is a word of the sentence.'
    return rule.at(prefix.span, message, hint, fix=replacement(prefix.span, '"NOT"'))


@clause_rule(
    Rule(
        "sql-syntax",
        "An SQL operator is searched for as a word",
        "`=`, `!=`, `NOT IN`, `LIKE` and `BETWEEN` are not operators, and a comparison needs its "
        "field and a colon before it.",
        "tag != news",
        "-tag:news",
    ),
    sign="=|<|>|IN|LIKE|BETWEEN",
    narrowed=r"\s(?:[=<>]|!=|IN|LIKE|BETWEEN)",
    misread=True,
)
def sql_syntax(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    clause = place.clause
    value, span = clause.value, clause.span
    operator = text[slice(*span)]
    name = _plain_word(place.before)
    if type(value) is tree.Word and clause.field and clause.field.end < value.start:
        name, operator, span = "", value.text, value.span  # As in `tag: LIKE 'a%'`.
    elif not name.isidentifier() or clause.field or not place.may_be_field(name):
        return None
    elif type(value) is tree.Comparison and place.field_name is None and operator[:2] != "<>":
        span = value.operator.span
        meant = f"{name}:{value.operator.text}{value.bound.text}"
        return rule.at(span, "This comparison has no field", f"Write {quoted(meant)}.")
    elif operator.startswith("<>"):
        operator, span = "<>", Span(span.start, span.start + 2)
    following = text[span.end : span.end + 20].lstrip()
    wanted = {"NOT IN": ("(", "["), "LIKE": ("'", '"', "%"), "BETWEEN": tuple("'\"0123456789")}
    if operator not in _SQL or not following or not following.startswith(wanted.get(operator, "")):
        return None
    fix = None
    if name and place.before and operator not in ("LIKE", "BETWEEN"):
        heads = {"=": f"{name}:", "==": f"{name}:", "NOT IN": f"NOT {name} IN "}
        whole = Span(place.before.start, text.index(following[0], span.end))
        fix = replacement(whole, heads.get(operator, f"-{name}:"))
    return rule.at(span, f"`{operator}` is not an operator", f"Write `{_SQL[operator]}`.", fix=fix)


@clause_rule(
    Rule(
        "trailing-comment",
        "A comment follows a query on its line",
        "`#` starts a comment only at the start of a line. Anywhere else, the words after it are "
        "searched for.",
        "tag:news # weekly digest",
        "# weekly digest\ntag:news",
    ),
    sign="#",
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


def mixed_and_or(chain: tree.Or) -> Diagnostic:
    runs = (operand for operand in chain.operands if type(operand) is tree.And)
    edits = tuple(edit for run in runs for edit in parentheses(run))
    fix = Fix("Put the AND runs in parentheses", edits, safe=True)
    hint = "AND binds tighter. Add parentheses to say which grouping is meant."
    return MIXED_AND_OR.at(chain.span, "AND and OR are mixed without parentheses", hint, fix=fix)


def parentheses(node: tree.Node) -> tuple[Edit, Edit]:
    return insertion(node.start, "("), insertion(node.end, ")")
