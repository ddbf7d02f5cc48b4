"""Embedded `index.search(text)`, compile included, beside the wheel's own `Index.search(text)`.

Top 10 of 12,000 documents, on distinct queries whose words are drawn as often as text holds them.
"""

import shutil
import statistics
import tempfile
from functools import partial
from itertools import product

import laurus

from benchmarks.harness import Figure, Vocabulary, race
from laurus_dsl import connect
from laurus_dsl.plan.request import RANKINGS

SCHEMA = {
    "default_fields": ["body"],
    "fields": {"title": {"Text": {}}, "body": {"Text": {}}, "year": {"Integer": {}}},
}


def measure(size: int) -> list[Figure]:
    vocabulary = Vocabulary(20_000)
    rng = vocabulary.random
    bodies = [vocabulary.text(8, 40) for _ in range(size)]
    shapes = {
        "Term": lambda: "body:{}".format(*vocabulary.draw(1)),
        "OR": lambda: "body:{} OR body:{}".format(*vocabulary.draw(2)),
        "AND": lambda: "body:{} AND body:{}".format(*vocabulary.draw(2)),
        "Term and range": lambda: "body:{} AND year:[{year} TO {end}]".format(
            *vocabulary.draw(1), year=(year := rng.randrange(1950, 2020)), end=year + 10
        ),
        "Phrase": lambda: 'body:"{} {}"'.format(*rng.choice(bodies).split()[rng.randrange(6) :]),
    }
    with tempfile.TemporaryDirectory() as directory:
        with connect(f"{directory}/ours") as index:
            index.create_index(SCHEMA)
            index.put_documents(
                (f"d{n}", {"title": vocabulary.text(2, 6), "body": body, "year": 1950 + n % 77})
                for n, body in enumerate(bodies)
            )
        shutil.copytree(f"{directory}/ours", f"{directory}/peer")
        engine = laurus.Index(f"{directory}/peer")
        engine.commit()  # As we do on opening: until then it reads stored documents slowly.
        with connect(f"{directory}/ours") as index:
            figures = []
            for ranking, (name, make) in product(RANKINGS, shapes.items()):
                queries = list(dict.fromkeys(make() for _ in range(600)))[:280]
                search = partial(index.search, ranking=ranking)
                times = race([search, engine.search], queries)
                figures.append(Figure(f"{name}, {size:,} documents, {ranking}", *times))
        engine.close()
    return figures


def run() -> list[Figure]:
    figures = []
    for size in (12_000, 120_000):
        measured = measure(size)
        for ranking in RANKINGS:
            group = [figure for figure in measured if figure.name.endswith(ranking)]
            ratio = statistics.geometric_mean(figure.peer / figure.ours for figure in group)
            mean = Figure("Geometric mean", None, None, f"{ratio:.2f}x")
            figures += [*group, mean]
    return figures
