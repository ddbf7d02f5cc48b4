"""`laurus-dsl check` from a cold start, and on a large file beside luqum's parser and checker."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Figure, Vocabulary, cost
from tests.support.programs import DSL

SCHEMA = Path(__file__).parents[1] / "examples" / "schemas" / "articles.toml"
QUERIES = 100_000
_SHAPES = (
    'title:{0}^2 AND body:"{1} {2}" AND year:[{year} TO 2030] AND tag:{3} AND -body:{4}',
    "({0} OR {1}) AND title:{2}* AND tag:{3} AND year:{year}",
    '+title:{0} +body:{1}~1 +price:[5 TO {year}] -tag:{2} -"{3} {4}"',
    'title:{0}^3 title:{1} body:{2} "{3} {4}"~2 tag:{0}',
)
_LUQUM = """
import sys
from luqum.check import LuceneCheck
from luqum.parser import parser
check = LuceneCheck()
for line in open(sys.argv[1]):
    check.errors(parser.parse(line))
"""


def write_queries(path: Path, count: int) -> Path:
    words = Vocabulary(20_000)
    with open(path, "w") as file:
        for number in range(count):
            shape = _SHAPES[number % len(_SHAPES)]
            drawn = words.random.sample(words.words, 5)
            print(shape.format(*drawn, year=words.random.randint(1900, 2025)), file=file)
    return path


def _check(path: Path) -> list[str | Path]:
    return [DSL, "check", path, "--schema", SCHEMA, "-q"]


def _cold_start(path: Path) -> Figure:
    commands = (_check(path), *([sys.executable, "-c", code] for code in ("pass", "import lark")))
    rounds = [[cost(*command).seconds for command in commands] for _ in range(30)]
    ours, bare, lark = map(statistics.median, zip(*rounds, strict=True))
    note = f"{ours / bare:.1f}x a bare Python start; `import lark` alone is {lark / bare:.1f}x"
    return Figure("Check one query, cold", ours, bare, note)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        one, some, many = (
            write_queries(Path(directory, f"{count}.laurus"), count)
            for count in (1, QUERIES // 10, QUERIES)
        )
        cold = _cold_start(one)
        small, large = cost(*_check(some)), cost(*_check(many))
        luqum = cost(sys.executable, "-c", _LUQUM, many)
    work = f"Check {QUERIES:,} five-clause queries"
    memory = f"{large.memory}, and {small.memory} for a tenth as many"
    return [
        cold,
        Figure(work, large.seconds, luqum.seconds, f"{os.cpu_count()} cores"),
        Figure("The same in processor time", large.processor, luqum.processor, "all processes"),
        Figure("Peak memory of the largest process", None, None, memory),
    ]
