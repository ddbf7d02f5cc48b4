"""Questions typed as they are, beside the same text as `$q`: nDCG@10, where a refusal scores 0.

Run `python -m benchmarks.questions FOLDER…`. A folder holds corpus.jsonl.gz (id, title, text),
queries.jsonl (id, text) and qrels.txt (query, 0, document, grade).
"""

import gzip
import json
import math
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from laurus_dsl import QueryError, connect

SCHEMA = {"fields": {"title": {"Text": {}}, "text": {"Text": {}}}}


def ndcg(ranking: list[str], grades: dict[str, int]) -> float:
    def gain(values: list[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gain([grades.get(each, 0) for each in ranking]) / gain(sorted(grades.values())[::-1])


def measure(folder: Path) -> str:
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    for query, _, document, grade in map(
        str.split, (folder / "qrels.txt").read_text().splitlines()
    ):
        if int(grade) > 0:
            grades[query][document] = int(grade)
    questions = map(json.loads, (folder / "queries.jsonl").read_text("utf-8").splitlines())
    typed, bound, refused = [], [], 0
    with tempfile.TemporaryDirectory() as directory, connect(Path(directory, "index")) as index:
        index.create_index(SCHEMA)
        with gzip.open(folder / "corpus.jsonl.gz") as lines:
            index.put_documents((row.pop("id"), row) for row in map(json.loads, lines))
        index.commit()
        for question in (each for each in questions if each["id"] in grades):
            text, wanted = question["text"], grades[question["id"]]
            bound.append(ndcg([h.id for h in index.search("$q", params={"q": text}).hits], wanted))
            try:
                typed.append(ndcg([hit.id for hit in index.search(text).hits], wanted))
            except QueryError:
                typed.append(0)
                refused += 1
    ours, best = statistics.mean(typed), statistics.mean(bound)
    scores = f"{ours:.3f} | {best:.3f} | {ours / best:.1%}"
    return f"| {folder.name} | {scores} | {refused} of {len(typed)} |"


if __name__ == "__main__":
    print("| Collection | As typed | As `$q` | Share | Refused |\n|---|--:|--:|--:|--:|")
    print(*(measure(Path(folder)) for folder in sys.argv[1:]), sep="\n")
