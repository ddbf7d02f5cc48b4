"""The stages of a pipeline and their functions, for the checker, its messages and completion."""

from collections.abc import Mapping
from typing import NamedTuple

from laurus_dsl.syntax.functions import Function


class StageForm(NamedTuple):
    signature: str
    summary: str
    example: str


STAGES: Mapping[str, StageForm] = {
    "stats": StageForm(
        "stats AGGREGATE [as NAME], … [by KEY [as NAME], …]",
        "One row for each group",
        "stats count, avg(price) as mean by tag",
    ),
    "top": StageForm("top FIELD, … [N]", "The commonest values of each field", "top tag, year 5"),
    "where": StageForm("where QUERY", "Keep the rows that match", "where count:>5"),
    "sort": StageForm("sort [-]COLUMN, …", "Order the rows", "sort -year, title"),
    "limit": StageForm("limit N", "Keep the first rows", "limit 10"),
    "fields": StageForm("fields [-]COLUMN, …", "Keep or drop columns", "fields title, year"),
    "collapse": StageForm("collapse FIELD [N]", "The first rows of each value", "collapse _id"),
    "highlight": StageForm("highlight [FIELD, …]", "Snippets round the matches", "highlight title"),
}
_AGGREGATES = (
    Function("count", ("field",), "How many rows, or values of a field", "count"),
    Function("distinct", ("field",), "How many different values", "distinct(tag)"),
    Function("sum", ("number",), "The total", "sum(price)"),
    Function("avg", ("number",), "The mean", "avg(price)"),
    Function("min", ("field",), "The least value", "min(price)"),
    Function("max", ("field",), "The greatest value", "max(price)"),
    Function("median", ("number",), "The middle value", "median(price)"),
    Function("percentile", ("number", "percent"), "A percentile", "percentile(price, 95)"),
)
AGGREGATES: Mapping[str, Function] = {function.name: function for function in _AGGREGATES}
BUCKET = Function(
    "bucket",
    ("field", "width", "time_zone"),
    "Equal ranges of a number or a date",
    "bucket(created, 1d)",
)
STAGE_FUNCTIONS: Mapping[str, Function] = {**AGGREGATES, BUCKET.name: BUCKET}
