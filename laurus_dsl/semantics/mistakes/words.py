"""Rules about values: characters that mean something other than their author thinks."""

import re

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, insertion, quoted, replacement
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.mistakes.rule import Place, Rule, clause_rule
from laurus_dsl.semantics.text import has_cjk
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.quoting import literal, quote


def _text_word(place: Place) -> str:
    """The clause's bare word, or nothing if it has none or its field is not text."""
    value, field = place.clause.value, place.field
    return (
        value.text
        if type(value) is tree.Word and (not field or field.kind == FieldType.TEXT)
        else ""
    )


def _on_keyword(place: Place) -> bool:
    return place.field is not None and place.field.is_keyword


@clause_rule(
    Rule(
        "regex-like",
        "A word looks like a regular expression",
        "A regular expression stands between two slashes, with no flags after them. Anywhere else "
        "dots, bars and `\\d` are text, and the only wildcards are `*` and `?`.",
        "title:rus.+",
        "title:/rus.+/",
    ),
    sign=r"/i|\.\*|\.\+|\\|\|",
)
def regex_like(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    word = _text_word(place)
    # A keyword may well be a path or a file name, as in `/usr/` and `report.*`.
    if _on_keyword(place):
        pattern = r"^/[^/]*(?:\.[*+]|[?|$]|\\[dws])[^/]*/i$|^\.\*.|\\[dws][*+]"
    else:
        pattern = r"^/[^/]+/i$|(?<![\d\\])\.[*+]|\\[dws](?![A-Za-z])|\w\|\w"
    if not re.search(pattern, word):
        return None
    message = f"{quoted(word)} looks like a regular expression, but is searched for as a word"
    span, pattern = place.clause.value.span, re.sub(r"^/(.*)/i$", r"\1", word)
    fix = None if "/" in pattern or place.clause.fuzz else replacement(span, f"/{pattern}/")
    return rule.at(span, message, "Put a regular expression between two slashes.", fix=fix)


@clause_rule(
    Rule(
        "leading-wildcard",
        "A pattern starts with a wildcard",
        "With no prefix to narrow it, the pattern is tried on every term of the field, which is "
        "slow on a large index. CJK text is exempt, since its words are sought that way anyway.",
        "title:*script",
        "title:java*",
    ),
    sign=r"\*|\?",
    narrowed=r"[*?](?<![^\s:：()\]}\"”」&|+!-].)[^\s\]}]",
)
def leading_wildcard(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    word = _text_word(place)
    if not word.startswith(("*", "?")) or not word.strip("*?:") or has_cjk(word):
        return None
    message = f"{quoted(word)} starts with a wildcard, so every term of the field is read"
    return rule.at(place.clause.value.span, message, "Start with a few characters if you can.")


@clause_rule(
    Rule(
        "wildcard-in-phrase",
        "A wildcard stands inside quotes, where it is text",
        "Between quotes `*` and `?` are ordinary characters. If that is meant, write `\\*`.",
        'title:"machine learn*"',
        "title:machine\\ learn*",
    ),
    sign=r"\*|\?",
    narrowed=r'[*?](?:[^"”」]{200}|[^"”」]*+["”」])',
)
def wildcard_in_phrase(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    value, field = place.clause.value, place.field
    if (
        type(value) is not tree.Quoted
        or (field and field.kind != FieldType.TEXT)
        or "://" in value.text
    ):
        return None
    star = (
        r"(?<!\\)\*"
        if _on_keyword(place)
        else r"(?<=[^\W\d])\*|(?<=\w[-./])\*|(?<![\\\d])\*(?=[^\W\d])"
    )
    found = re.search(star + r"|(?<=\w)\?(?=\w)", value.text)
    if found is None:
        return None
    span = Span(value.start + found.start(), value.start + found.end())
    hint = f"Put the wildcard on a bare word, or write `\\{found[0]}` for the character itself."
    # With its spaces escaped, a bare word is a phrase that takes wildcards.
    bare = re.sub(r"(\\.)|(?:^[-/]|[^\w*?./-])", lambda m: m[1] or "\\" + m[0], value.text[1:-1])
    fix = None if place.clause.fuzz else replacement(value.span, bare)
    return rule.at(span, f"Between quotes, `{found[0]}` is no wildcard", hint, fix=fix)


@clause_rule(
    Rule(
        "wildcard-in-field",
        "A field's name has a wildcard",
        "Elasticsearch searches every field that such a name matches. Here the whole clause is one "
        "word. Name each field, or none for the default fields.",
        "tit*:rust",
        "title:rust",
    ),
    sign=r"\*",
    narrowed=r"\*[\w.]*+:",
    misread=True,
)
def wildcard_in_field(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    word = _text_word(place)
    if place.field_name or word == "*:*" or not re.match(r"[\w.]*+\\?\*[\w.]*+:", word):
        return None
    message = f"A field's name takes no wildcard, so {quoted(word)} is searched for as a word"
    return rule.at(place.clause.value.span, message, "Name each field.")


@clause_rule(
    Rule(
        "bad-escape",
        "`\\u` is not followed by a character's code",
        "It takes four hexadecimal digits, or two such escapes for a surrogate pair. Otherwise the "
        "backslash is dropped.",
        'tag:"docs\\users"',
        'tag:"docs\\\\users"',
    ),
    sign=r"\\u",
)
def bad_escape(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    value = place.clause.value
    if not isinstance(value, (tree.Word, tree.Quoted)):
        return None
    for escape in re.finditer(rf"(?s){tree.CODE}|\\.", value.text):
        if escape[0] == r"\u":
            span = Span(value.start + escape.start(), value.start + escape.end())
            message = r"This `\u` starts no character's code, and is read as `u`"
            hint = r"Write `\u00e9` for a code, or `\\u` for a backslash."
            return rule.at(span, message, hint, fix=replacement(span, r"\\u"))
    return None


@clause_rule(
    Rule(
        "minus-in-value",
        "A `-` after the colon does not prohibit",
        "After `field:` a sign belongs to the value, so `title:-rust` searches for rust instead of "
        "leaving it out. A prefix goes before the field.",
        "java title:-rust",
        "java -title:rust",
    ),
    sign="-|!",
    narrowed=r"[-!](?<=[:：\s].)(?<![^:：\s]\s.)",
)
def minus_in_value(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    word, clause = _text_word(place), place.clause
    if clause.field is None or not (word.startswith(("-", "!")) and word[1:2].isalpha()):
        return None
    sign = Span(clause.value.start, clause.value.start + 1)
    edits = (insertion(clause.start, "-"), Edit(sign, ""))
    return rule.at(
        sign,
        f"This `{word[0]}` is part of the value, and prohibits nothing",
        f"Write {quoted(f'-{place.field_name}:{word[1:]}')}, or quote the value if it is meant.",
        fix=None if clause.prefix else Fix("Move the sign before the field", edits),
    )


@clause_rule(
    Rule(
        "comma-in-value",
        "A comma does not separate values",
        "A comma is part of the word that it touches: `tag:a,b` and `tag:(a, b)` search a keyword "
        "field for `a,b` and `a,`. Quote a value that does have a comma.",
        "tag:news,sport",
        "tag:(news OR sport)",
    ),
    sign=",",
    narrowed=r",(?![-\d])",
)
def comma_in_value(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    word, value = _text_word(place), place.clause.value
    if place.field_name is None or not re.search(r"[^\\],(?![-\d])", word):
        return None
    parts = [part for part in word.split(",") if part]
    if not parts or (len(parts) == 1 and place.field and not _on_keyword(place)):
        return None
    meant = parts[0] if len(parts) == 1 else f"({' OR '.join(map(literal, parts))})"
    return rule.at(
        value.span,
        f"The comma is part of the value {quoted(word)}",
        f"Write {quoted(meant)}, or {quoted(quote(word))} if the comma is meant.",
        fix=None if place.clause.fuzz or "\\" in word else replacement(value.span, meant),
    )


@clause_rule(
    Rule(
        "single-quotes",
        "Single quotes do not make a phrase",
        "Only double quotes do. Single ones are part of the words that they touch, so the words "
        "are separate clauses, and a keyword is sought with its quotes.",
        "title:'machine learning'",
        'title:"machine learning"',
    ),
    sign="'",
    misread=True,
)
def single_quotes(rule: Rule, place: Place, text: str) -> Diagnostic | None:
    value = place.clause.value
    if type(value) is not tree.Word:
        return None
    found = re.compile(r"'((?:[^'\"\\\n()]|\\.){1,200})'(?!\w)").match(text, value.start)
    if found is None:
        return None
    span, meant = Span(*found.span()), quote(tree.unescape(found[1]))
    hint = f"Write {quoted(meant)}."
    return rule.at(span, "Single quotes are text", hint, fix=replacement(span, meant))


_INVISIBLE = ("\0", "\x1b", "\xad", "\u200b", "\u2060", "\ufeff")


@clause_rule(
    Rule(
        "invisible-character",
        "A value holds a character that cannot be seen",
        "Zero-width spaces, soft hyphens and control codes come along with pasted text. They split "
        "a word in two, and make a keyword another value. The example has one after `ne`.",
        "tag:ne\u200bws",
        "tag:news",
    ),
    sign="|".join(_INVISIBLE),
)
def invisible_character(rule: Rule, place: Place, _: str) -> Diagnostic | None:
    value = place.clause.value
    if not isinstance(value, (tree.Word, tree.Quoted)):
        return None
    hidden = [at for at, char in enumerate(value.text, value.start) if char in _INVISIBLE]
    if not hidden:
        return None
    fix = Fix("Remove it", tuple(Edit(Span(at, at + 1), "") for at in hidden))
    message = f"{quoted(value.text)} holds an invisible character"
    return rule.at(value.span, message, "Remove it, or type the value again.", fix=fix)
