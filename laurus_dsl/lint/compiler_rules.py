"""The documentation of the parser's and the checker's own diagnostics."""

from functools import partial

from laurus_dsl.semantics.mistakes.rule import Rule

_error = partial(Rule, severity="error")

RULES = (
    _error(
        "syntax-error",
        "The query does not parse",
        "A bracket or quote is left open, an operator lacks a clause, or the file is not UTF-8. "
        "No other rule is applied to the query, and this one cannot be ignored.",
        "(rust OR java",
        "(rust OR java)",
    ),
    _error(
        "limit-exceeded",
        "The query is too big",
        "A query may have 1 MiB of text, 20,000 clauses and 100 levels of nesting. Pass a long "
        "list of values as one parameter. This rule cannot be ignored.",
        "(" * 101 + "rust" + ")" * 101,
        "tag:$tags",
    ),
    _error(
        "unknown-field",
        "The schema has no such field",
        "The name is misspelled, or the field was renamed or deleted. If the colon is part of the "
        "text, quote the text.",
        "titel:rust",
        "title:rust",
    ),
    _error(
        "unknown-column",
        "A stage names a column that is not there",
        "The name is misspelled, or an earlier `stats`, `top` or `fields` left the column out.",
        "rust | stats count by tag | sort year",
        "rust | stats count by tag, year | sort year",
    ),
    _error(
        "wrong-column",
        "The column does not suit the stage",
        "It has another type than the stage or the aggregate takes, or it is not stored.",
        "rust | stats avg(title)",
        "rust | stats avg(price)",
    ),
    _error(
        "bad-stage",
        "A stage is not written in its form",
        "A comma is missing, two columns share a name, or a clause of `where` needs a search.",
        "rust | sort year price",
        "rust | sort year, price",
    ),
    _error(
        "needs-limit",
        "A vector clause needs a limit before this stage",
        "It ranks every document, so `stats`, `top` and `sort` would take in the whole index.",
        "embedding:[0.1, 0.2, 0.3] | top tag",
        "embedding:[0.1, 0.2, 0.3] | limit 100 | top tag",
    ),
    _error(
        "unknown-function",
        "There is no such function",
        "A word that touches `(` is a function call. Put a space between them to start a group.",
        "place:geo_distanse(35.55, 139.78, 50km)",
        "place:geo_distance(35.55, 139.78, 50km)",
    ),
    _error(
        "missing-field",
        "The clause needs a field",
        "A clause without a field searches the default fields, and none of them takes this form.",
        "rust AND [2020 TO 2024]",
        "rust AND year:[2020 TO 2024]",
    ),
    _error(
        "missing-colon",
        "A field's name has no colon after it",
        "Without the colon, the name and its value would be searched for as one word. For `!=`, "
        "put `-` before the field.",
        "year>2020",
        "year:>2020",
    ),
    _error(
        "field-not-indexed",
        "The field cannot be searched",
        "It is only stored: its `indexed` option is false, or it holds Bytes.",
        "notes:draft",
        "body:draft",
    ),
    _error(
        "field-not-stored",
        "`doc` needs a stored value",
        "`doc` reads the centre from another document, so the field must be stored.",
        'venue:geo_distance(doc("a1"), 5km)',
        'place:geo_distance(doc("a1"), 5km)',
    ),
    _error(
        "unsupported-field",
        "No query can search this field",
        "Its type is unknown to this version.",
        "parts:rust",
        "title:rust",
    ),
    _error(
        "wrong-form",
        "The field's type does not take this form",
        "Ranges need numbers, dates or keywords. Wildcards, regular expressions and `~` need text. "
        "Each geo function needs a field of its own type.",
        "title:[a TO m]",
        "title:a*",
    ),
    _error(
        "bad-number",
        "A number is malformed or out of range",
        "Numbers use `.` for decimals and nothing for thousands. Edit distances, slops and counts "
        "are whole numbers.",
        "price:1,5",
        "price:1.5",
    ),
    _error(
        "bad-boolean",
        "A Boolean field is true or false",
        "Either may be in any case. `yes`, `no`, `1` and `0` are refused.",
        "draft:yes",
        "draft:true",
    ),
    _error(
        "bad-date",
        "A date is malformed or ambiguous",
        "Put the year first. A number is a year if it has four digits, epoch seconds if it has "
        "nine to eleven, and epoch milliseconds if it has more.",
        "created:05/03/2024",
        "created:2024-03-05",
    ),
    _error(
        "bad-regex",
        "A regular expression is malformed or not supported",
        "It always matches a whole word, and takes only what can be matched in linear time: no "
        "anchors, back-references, look-around or flags.",
        "title:/^rus.+/",
        "title:/rus.+/",
    ),
    _error(
        "bad-boost",
        "A boost is not a usable number",
        "A boost is zero or more, and nested boosts multiply to at most a billion. A vector "
        "clause's weight is above zero.",
        "rust^high",
        "rust^2",
    ),
    _error(
        "bad-unit",
        "A length has an unknown unit",
        "The units are `m`, `km`, `ft`, `mi` and `nmi`.",
        "place:geo_distance(35.55, 139.78, 50miles)",
        "place:geo_distance(35.55, 139.78, 50mi)",
    ),
    _error(
        "bad-coordinate",
        "A latitude or longitude is out of range",
        "Latitude comes first and runs from -90 to 90; longitude runs from -180 to 180.",
        "place:geo_distance(139.78, 35.55, 50km)",
        "place:geo_distance(35.55, 139.78, 50km)",
    ),
    _error(
        "bad-arguments",
        "A function has the wrong arguments",
        "There are too few or too many, or one is of the wrong kind.",
        "place:geo_distance(35.55, 139.78)",
        "place:geo_distance(35.55, 139.78, 50km)",
    ),
    _error(
        "bad-vector",
        "A vector does not suit its field",
        "It must have the field's dimension and, under cosine distance, not be all zeros. Text to "
        "embed must not be empty.",
        "embedding:[0.1, 0.2]",
        "embedding:[0.1, 0.2, 0.3]",
    ),
    _error(
        "inverted-range",
        "A range or box runs backwards",
        "The lower bound, or the lower corner, comes first.",
        "year:[2024 TO 2020]",
        "year:[2020 TO 2024]",
    ),
    _error(
        "ambiguous-minus",
        "In a group, `-5` has two readings",
        "It may be a negative number or a prohibited one. Quote the number, or write NOT.",
        "year:(-5 OR 5)",
        'year:("-5" OR 5)',
    ),
    _error(
        "misplaced-vector",
        "A vector clause is nested or prohibited",
        "A vector clause ranks every document, so it stands only at the top level of the query.",
        'rust -embedding:"cooking"',
        'rust embedding:"systems programming"',
    ),
    _error(
        "two-nearest",
        "Two `geo3d_nearest` clauses are required",
        "Each would be the nearest among the other's hits. Use `geo3d_distance` for one of them.",
        "position:geo3d_nearest(wgs84(35, 139), 5) AND position:geo3d_nearest(wgs84(34, 135), 5)",
        "position:geo3d_nearest(wgs84(35, 139), 5) OR position:geo3d_nearest(wgs84(34, 135), 5)",
    ),
    _error(
        "nothing-to-search",
        "Every word is dropped",
        "The analyzer indexes no stop words or punctuation, and the query has nothing else.",
        "the who",
        'tag:"the who"',
    ),
    Rule(
        "dropped-clause",
        "Stop words or lone punctuation are left out",
        "The field's analyzer does not index them, so they have no effect. A query gets one such "
        "note, at the first of them. The fix removes that one.",
        "the borrow checker",
        "borrow checker",
    ),
    Rule(
        "dropped-symbol",
        "The analyzer drops the symbol that ends a word",
        "`c++` and `c#` then find every `c`. The analyzer `universal` keeps them apart.",
        "title:c++",
        "tag:c++",
    ),
    Rule(
        "label-as-word",
        "A word and a colon in a sentence name no field",
        "Among more than eight clauses, a name that is like no field's and has a space after its "
        "colon is taken for prose, and searched for. In a shorter query it is an error. A "
        "name that is not a plain word is text too, and is pointed out if a field's is like it.",
        "old text formatting systems, typesetting tools, macro packages, examples: troff",
        "old text formatting systems, typesetting tools, macro packages, examples troff",
    ),
    Rule(
        "empty-range",
        "No value lies in the range",
        "`{` and `}` leave their bound out, and here nothing is left between them.",
        "year:{2020 TO 2021}",
        "year:[2020 TO 2021]",
    ),
    Rule(
        "far-date",
        "Epoch milliseconds lie past the year 9999",
        "The number probably counts microseconds or nanoseconds.",
        "created:>1709596800000000",
        "created:>1709596800000",
    ),
    Rule(
        "literal-regex",
        "A regular expression has no special character",
        "A value between two slashes is a regular expression, so the slashes are not searched for. "
        "If it is a path, quote it.",
        "tag:/usr/",
        'tag:"/usr/"',
    ),
    Rule(
        "required-in-or",
        "`+` stands beside OR",
        "The clause is required all the same, which leaves the other side of OR only ranking.",
        "+rust OR java",
        "rust OR java",
    ),
    Rule(
        "optional-filter",
        "A filter beside a vector clause is not required",
        "It only ranks: the vector clause finds other documents too.",
        'tag:news embedding:"elections"',
        '+tag:news embedding:"elections"',
    ),
    _error(
        "unbound-parameter",
        "A parameter has no value",
        "Pass a value beside the query, or write `\\$` for the character.",
        "tag:$section",
        "tag:$tag",
        params={"tag": "news"},
    ),
    _error(
        "bad-parameter",
        "A parameter's value is of the wrong kind",
        "Text, a point or a vector was wanted where the parameter stands.",
        "place:geo_distance($city, 5km)",
        "place:geo_distance($point, 5km)",
        params={"city": "Tokyo", "point": {"lat": 35.68, "lon": 139.69}},
    ),
    Rule(
        "empty-parameter",
        "A parameter holds nothing to search for",
        "An empty list, or text with no indexed word, matches no document.",
        "tag:$none",
        "tag:$some",
        params={"none": [], "some": ["news"]},
    ),
    _error(
        "no-embedder",
        "Nothing can turn the text into a vector",
        "Neither the schema nor the client names an embedder for the field. Use `--embedder`, or "
        "give a vector.",
        'embedding:"elections"',
        "embedding:[0.1, 0.2, 0.3]",
        params={},
    ),
    _error(
        "needs-index",
        "The query has no single request",
        "It starts with a look-up in the index, so `compile` has nothing to print. It can still be "
        "searched and explained.",
        'place:geo_distance(doc("a1"), 5km)',
        "place:geo_distance(35.55, 139.78, 5km)",
        params={},
    ),
)
