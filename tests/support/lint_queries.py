"""Random untidy queries, full of what the linter reports and what the bare engine misreads."""

FIELDS = {
    **{name: {"Text": {}} for name in ("t", "u", "subvec")},
    "k": {"Text": {"analyzer": "keyword"}},
    "n": {"Integer": {}},
    "f": {"Float": {}},
    "ok": {"Boolean": {}},
    "d": {"DateTime": {}},
    "g": {"Geo": {}},
    "p": {"Geo3d": {}},
}
WORDS = ["rust", "rusk", "java", "android", "orange", "node", "js", "2024", "c"]
KEYWORDS = ["c++", "x-ray", "a b", "a  b", "Foo", "a/b", "AND", 'say "hi"', "vec:x"]

_TEXT = [
    *WORDS,
    *r"""the not or and - & Rust node.js node-js c++ c\+\+ rus* Rus* r?st node.j* rust~ rust~1
    node-js~1 rust~0 東京 "rust" “rust” "the" "node.js" rust, -rust""".split(),  # noqa: SIM905
    '"rust java"',
    '"rust java"~1',
    '"rust java"~',
    '"rust and or java"',
    r'"rust \"java\""',
    '" rust  java"',
]
_VALUES = {
    "t": _TEXT,
    "u": _TEXT,
    "subvec": WORDS,
    "k": [
        *r'c++ c\+\+ "c++" x-ray x-* x* Foo F* a/b a\/b AND x-raj~1 "vec:x"'.split(),  # noqa: SIM905
        *('"a b"', '"a  b"', r'"say \"hi\""'),
    ],
    "n": ["5", "-5", "05", '"5"', ">2", "<=0", "[1 TO 5]", "{1 to 5}", "[1 TO 5}", "[* TO *]", "*"],
    "f": ["3", "3.0", "-1.5", ">.5", "[0.5 TO 9}", '["3" TO *]', "{-1.5 TO 1e1}"],
    "ok": ["true", "False", '"true"'],
    "d": [
        *("2024-03", "2024-03-29", ">2024-03", "<=2024-03-29", "<2025", "1709251200"),
        *("[2024-02-01 TO 2024-03-29]", "[1709251200 TO *]", "{* TO 2024-04}"),
    ],
    "g": [
        *("geo_distance(35.5, 139.7, 9000)", "geo_distance(35.5,139.7,50km)"),
        *("geo_bbox(-20, 179, -10, -179)", "GEO_BBOX( 30, 139, 40, 139.8 )"),
    ],
    "p": ["geo3d_distance(wgs84(35.5, 139.7), 5km)", "geo3d_bbox(-7e6, 0, 0, 0, 7e6, 7e6)"],
}
_JOINS = (
    [" "] * 8 + [" AND ", " OR "] * 3 + [" and ", "  or ", " && ", " || ", " and not ", "\u3000"]
)


def random_query(choose, depth=2, scope=None):
    text = _clause(choose, depth, scope)
    for _ in range(choose.choice([0, 1, 1, 2, 3])):
        text += choose.choice(_JOINS) + _clause(choose, depth, scope)
    return text


def _clause(choose, depth, scope):
    prefix = choose.choice([""] * 12 + ["+", "+", "-", "-", "NOT ", "!"])
    boost = choose.choice([""] * 20 + ["^2", "^3", "^.5", " ^1e1"])
    field = choose.choice([None] * 10 + [*_VALUES])
    named = f"{field}{choose.choice([':'] * 12 + [': ', ' :', '：'])}" if field else ""
    if depth and choose.random() < 0.2:
        pad = choose.choice(["", "", " "])
        value = f"({pad}{random_query(choose, depth - 1, field or scope)}{pad})"
    elif choose.random() < 0.02:
        named, value = "", choose.choice(["*", "*:*"])
    else:
        value = choose.choice(_VALUES.get(field or scope, _TEXT + WORDS * 3))
    return prefix + named + value + boost
