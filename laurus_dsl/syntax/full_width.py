"""Full-width brackets and operators, which Japanese and Chinese input methods give."""

import re

from laurus_dsl.syntax.functions import FUNCTIONS

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_QUOTED = r'\\.|"(?:[^"\\]|\\.)*+"?|“[^”]*+”?|「[^」]*+」?'
_STARTS = r"(?<![^\s(（])"
_ENDS = r"(?![^\s)）^＾~～])"
# Each form stands where its ASCII twin would be syntax, and text seldom has it.
_OPERATORS = re.compile(
    rf"({_QUOTED})"
    r"|(?<![^\s()（）])(?:ＡＮＤ|ＯＲ|ＮＯＴ|ＩＮ)(?![^\s(（［\"「])|(?<=\s)(?:＆＆|｜｜|ＴＯ)(?=\s)"
    rf"|{_STARTS}[＋－！](?=[\w(（\"「“$])"
    r"|(?<=[:：(（])[＜＞][＝=]?(?=[-\d$]|now)"
    rf"|(?<=[\w:：])＊{_ENDS}|{_STARTS}＊{_ENDS}"
    rf"|(?<=\S)＾[\d.．]++{_ENDS}"
    rf"|(?<=[A-Za-z\"”」＂)）])～\d++{_ENDS}",
    re.DOTALL,
)
_QUOTES = re.compile(rf"({_QUOTED})|(?<![^\s(（:：+＋!！－-])＂[^＂\"]*+＂{_ENDS}", re.DOTALL)
_BRACKETS = re.compile(rf"({_QUOTED})|[()（）\[\]［］{{}}｛｝]", re.DOTALL)
_before_group = re.compile(r"(?:^|[\s(（:：)）])(?:[-+!]|AND|OR|NOT|IN)?\Z").search
_after_group = re.compile(r"[\s)）\]］^~,，]|AND|OR|NOT|\Z").match
_is_range = re.compile(r"\sTO\s|[,，]").search


def with_ascii_syntax(text: str) -> str:
    """`（a ＯＲ b）` as `(a OR b)`. `東京（本社）` and `10～20` are text, and stay as they are."""
    if not re.search("[！-～]", text):
        return text
    text = _QUOTES.sub(lambda found: found[1] or f'"{found[0][1:-1]}"', text)
    text = _OPERATORS.sub(lambda found: found[1] or found[0].translate(_NARROW), text)
    letters, opened = list(text), []
    for found in _BRACKETS.finditer(text):
        if found[0] in "(（[［{｛":
            opened.append(found.start())
        elif opened and not found[1]:
            start, end = opened.pop(), found.start()
            before = text[max(start - 20, 0) : start]
            is_call = before.lower().endswith(tuple(FUNCTIONS))
            is_list = is_call or before.rstrip().endswith("IN")
            if text[start] in "(（":
                is_syntax = is_call or bool(_before_group(before))
            else:
                is_list = is_list or bool(_is_range(text, start, min(end, start + 100)))
                is_syntax = is_list and bool(_before_group(before))
            if is_syntax and _after_group(text, end + 1):
                for place in (start, end):
                    letters[place] = text[place].translate(_NARROW)
                # Only flat lists are long, so looking no further keeps this linear.
                inside = re.compile(r"[^(（\[［]*+(?:[(（][^()（）]*+[)）][^(（]*+)?")
                if is_list and (items := inside.match(text, start + 1, end)):
                    for comma in re.compile(rf"({_QUOTED})|，").finditer(text, *items.span()):
                        letters[comma.start()] = comma[1][0] if comma[1] else ","
    return "".join(letters)
