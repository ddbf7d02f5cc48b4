"""A checked regular expression in Lucene's spelling.

Lucene's `\\w` and its case folding know only ASCII. So each character, class and set is spelled as
the code points that the client's own matcher accepts for it.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import groupby, pairwise
from unicodedata import category

from laurus_dsl.engines.opensearch.columns import INNER_SPACE
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import token_tests

_PARTS = re.compile(r"(?s)(?P<syntax>\(\?:|[()|*+?.]|\{[\d,]+\})|\[(?:\\.|[^]])*]|\\.|.")
_SURROGATES, _END = range(0xD800, 0xE000), 0x110000
_SPECIAL = r"-[\]^"
_LAST_CASED = 0x1F000
#: After a repeat, each wide atom can double the states of the cluster's automaton.
MOST_WIDE_ATOMS = 6


def to_lucene(pattern: str, *, in_text: bool) -> str | None:
    """None if the cluster may find it too complex."""
    flags, _, body = pattern.partition(")")
    parts: list[str] = []
    wide_atoms, last, has_repeat = 0, 0, False
    for found in _PARTS.finditer(body):
        part = found[0]
        if part[0] == "{":
            wide_atoms += last * (int(re.findall(r"\d+", part)[-1]) - 1)
            last = 0
        elif part == ")":
            last = wide_atoms
        else:
            last = has_repeat and (part == "." or not (found["syntax"] or _is_literal(part)))
            wide_atoms += last
        has_repeat = has_repeat or part in "*+" or (part[0] == "{" and "," in part)
        if found["syntax"]:
            # Lucene has no empty alternative, but it has an empty group.
            is_empty = part in "|)" and parts[-1:] in ([], ["("], ["|"])
            parts += ["()"] * is_empty + ["(" if part == "(?:" else part]
        else:
            parts.append(_atom(flags + ")", part, in_text))
    if wide_atoms > MOST_WIDE_ATOMS:
        return None
    return "".join(parts) + "()" * (parts[-1:] in ([], ["|"]))


def _is_literal(atom: str) -> bool:
    return len(atom) == 1 or (atom[0] == "\\" and not atom[1].isalpha())


@lru_cache(maxsize=512)
def _atom(flags: str, atom: str, in_text: bool) -> str:
    (accepts,), _ = token_tests(q.Regex(0, 0, ID_FIELD, flags + atom))
    # Between two neighbouring edges, all characters are treated alike.
    marked = {*atom, " ", INNER_SPACE}
    if "i" in flags:
        twins = _case_twins()
        marked.update(twins[atom[-1].casefold()] if _is_literal(atom) else "".join(twins.values()))
    edges = {0, _END, _SURROGATES.start, _SURROGATES.stop}
    edges.update(ord(char) + step for char in marked for step in (0, 1))
    if re.search(r"\\[dDsSwW]", atom):
        edges.update(_category_edges())

    def is_member(span: tuple[int, int]) -> bool:
        char = chr(span[0])
        return span[0] not in _SURROGATES and bool(
            accepts(" " if in_text and char == INNER_SPACE else char)
        )

    runs = [[*spans] for is_in, spans in groupby(pairwise(sorted(edges)), is_member) if is_in]
    ranges = [(run[0][0], run[-1][1] - 1) for run in runs]
    if not ranges:
        return f"[^{_range(0, _END - 1)}]"
    return f"[{''.join(_range(*each) for each in ranges)}]"


def _range(first: int, last: int) -> str:
    """Lucene misreads a range that has an escaped end, so such ends are listed by themselves."""
    if first > last:
        return ""
    if chr(first) in _SPECIAL:
        return f"\\{chr(first)}{_range(first + 1, last)}"
    if chr(last) in _SPECIAL:
        return f"{_range(first, last - 1)}\\{chr(last)}"
    return chr(first) if first == last else f"{chr(first)}-{chr(last)}"


@cache
def _case_twins() -> defaultdict[str, str]:
    twins: defaultdict[str, str] = defaultdict(str)
    for char in map(chr, range(_LAST_CASED)):
        if char.lower() != char.upper():
            twins[char.casefold()] += char
    return twins


@cache
def _category_edges() -> frozenset[int]:
    edges, place = set(range(0x100)), 0
    for _, run in groupby(map(category, map(chr, range(_END)))):
        edges.add(place := place + len([*run]))
    return frozenset(edges)
