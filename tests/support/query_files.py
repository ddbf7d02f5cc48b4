"""Query files that are given as text."""

from laurus_dsl.syntax.files import read_passages, split_lines


def split_queries(text):
    return [passage for passage in read_passages(split_lines(text)) if passage.query]
