"""The rules that look at one clause as it was typed."""

from laurus_dsl.lint import geo, operators, words

CLAUSE_RULES = (
    operators.lowercase_not,
    operators.sql_syntax,
    operators.trailing_comment,
    words.trailing_question_mark,
    words.regex_like,
    words.leading_wildcard,
    words.wildcard_in_phrase,
    words.minus_in_value,
    words.comma_in_value,
    words.single_quotes,
    words.invisible_character,
    geo.geo3d_degrees,
    geo.radius_in_km,
)
