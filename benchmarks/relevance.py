"""nDCG@10 on test collections, beside bm25s with stemming. Each is loaded with `load`'s defaults.

Run `python -m benchmarks.relevance [--hybrid] FOLDER…`. A folder holds corpus.jsonl.gz (id, title,
text), queries.jsonl (id, text) and qrels.txt (query, 0, document, grade). A refusal scores 0.
"""

import argparse
import gzip
import json
import math
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import bm25s
import Stemmer

from laurus_dsl import Index, QueryError, connect
from laurus_dsl.loading import LoadOptions, load_file

type Ranker = Callable[[str], list[str]]


def ndcg(ranking: list[str], grades: dict[str, int]) -> float:
    def gain(values: list[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gain([grades.get(each, 0) for each in ranking]) / gain(sorted(grades.values())[::-1])


def peer(corpus: Path) -> Ranker:
    with gzip.open(corpus) as lines:
        rows = list(map(json.loads, lines))
    stemmer, model = Stemmer.Stemmer("english"), bm25s.BM25()

    def tokens(texts: list[str]) -> object:
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    texts = [f"{row.get('title', '')} {row.get('text', '')}" for row in rows]
    model.index(tokens(texts), show_progress=False)
    return lambda text: [
        rows[at]["id"] for at in model.retrieve(tokens([text]), k=10, show_progress=False)[0][0]
    ]


def ours(index: Index, query: str | None, ranking: str | None = None) -> Ranker:
    def rank(text: str) -> list[str]:
        try:
            found = index.search(query or text, params={"q": text}, ranking=ranking)
        except QueryError:
            return []
        return [hit.id for hit in found.hits]

    return rank


def measure(folder: Path, hybrid: bool) -> dict[str, float]:
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    for line in (folder / "qrels.txt").read_text().splitlines():
        query, _, document, grade = line.split()
        if int(grade) > 0:
            grades[query][document] = int(grade)
    lines = (folder / "queries.jsonl").read_text("utf-8").splitlines()
    questions = [each for each in map(json.loads, lines) if each["id"] in grades]
    corpus = folder / "corpus.jsonl.gz"
    with tempfile.TemporaryDirectory() as directory, connect(Path(directory, "index")) as index:
        load_file(index, corpus, LoadOptions(embed={"v": ["title", "text"]} if hybrid else {}))
        rankers = {
            "bm25s, stemmed": peer(corpus),
            "`$q`": ours(index, "$q"),
            "`$q`, in the engine's order": ours(index, "$q", "engine"),
            "The question typed as it is": ours(index, None),
        }
        if hybrid:
            rankers["Hybrid: `$q v:$q`"] = ours(index, "$q v:$q")
        return {
            name: statistics.mean(ndcg(rank(one["text"]), grades[one["id"]]) for one in questions)
            for name, rank in rankers.items()
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--hybrid", action="store_true", help="also embed the documents")
    args = parser.parse_args()
    results = [measure(folder, args.hybrid) for folder in args.folders]
    print("| | Mean |", " | ".join(folder.name for folder in args.folders), "|")
    print("|---|--:|" + "--:|" * len(results))
    for name in results[0]:
        scores = [each[name] for each in results]
        cells = (f"{score:.3f}" for score in (statistics.mean(scores), *scores))
        print(f"| {name} |", " | ".join(cells), "|")
