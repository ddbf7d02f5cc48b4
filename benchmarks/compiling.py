"""Text to a request, beside luqum's parser and ElasticsearchQueryBuilder. No query repeats."""

import statistics

from luqum.elasticsearch import ElasticsearchQueryBuilder
from luqum.parser import parser

from benchmarks.harness import Figure, Vocabulary, race
from laurus_dsl import Compiler, Schema

SCHEMA = {
    "default_fields": ["title"],
    "fields": {
        "title": {"Text": {}},
        "body": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "year": {"Integer": {}},
    },
}
QUERIES_PER_SIZE = {1: 14_000, 5: 3_500, 50: 350, 1_000: 21}


def make_query(vocabulary: Vocabulary, clauses: int) -> str:
    """Syntax that both tools read alike: AND between clauses, OR inside groups."""
    rng = vocabulary.random

    def leaf() -> str:
        word, other = rng.sample(vocabulary.words, 2)
        year = rng.randrange(1, 1_000_000)
        forms = [f"title:{word}", f"body:{word}", word, f"tag:{word}", f"title:{word}^2"]
        return rng.choice([*forms, f'body:"{word} {other}"', f"year:[{year} TO {year + 9}]"])

    parts: list[str] = []
    while clauses:
        size = 2 if clauses > 1 and rng.random() < 0.25 else 1
        clauses -= size
        negation = "NOT " if parts and rng.random() < 0.15 else ""
        parts.append(negation + (f"({leaf()} OR {leaf()})" if size == 2 else leaf()))
    return " AND ".join(parts)


def run() -> list[Figure]:
    vocabulary, compiler = Vocabulary(50_000), Compiler(Schema(SCHEMA))
    builder = ElasticsearchQueryBuilder(default_field="title", not_analyzed_fields=["tag", "year"])
    contenders = [lambda text: compiler.compile(text).request, lambda t: builder(parser.parse(t))]
    figures = []
    for clauses, count in QUERIES_PER_SIZE.items():
        queries = list(dict.fromkeys(make_query(vocabulary, clauses) for _ in range(count)))
        ours, peer = race(contenders, queries)
        note = f"{ours / clauses * 1e6:.1f} µs a clause"
        figures.append(Figure(f"{clauses:,} clause{'s' * (clauses > 1)}", ours, peer, note))
    ratio = statistics.geometric_mean(figure.peer / figure.ours for figure in figures)
    mean = Figure("Geometric mean", None, None, f"{ratio:.2f}x")
    shape = "title:{} AND body:{} AND tag:{} AND year:[{} TO 2030]"
    prepared = shape.format("$a", "$b", "$c", "$y")
    values = [
        dict(zip("abcy", (*vocabulary.random.sample(vocabulary.words, 3), n % 2000), strict=True))
        for n in range(3_500)
    ]
    contenders = [
        lambda params: compiler.compile(prepared, params).request,
        lambda params: builder(parser.parse(shape.format(*params.values()))),
    ]
    return [*figures, mean, Figure("One query with other parameters", *race(contenders, values))]
