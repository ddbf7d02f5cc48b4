"""Start three nodes, kill one, and check every kind of read: `python tests/cluster/failover.py`."""

import os
import subprocess
import time
from pathlib import Path

import urllib3

from laurus_dsl import LaurusError, connect

SIZE = 3_000
READS = {
    "search": lambda index: len(index.search("t:fox", limit=SIZE).hits),
    "count": lambda index: index.count(),
    "stats": lambda index: index.query("* | stats sum(one) as n").rows[0]["n"],
    "top": lambda index: index.query("* | top one").rows[0]["count"],
    "scan": lambda index: sum(1 for _ in index.scan()),
    "look-ups": lambda index: sum(len(index.get_documents(str(n))) for n in range(30)) * 100,
    "get_stats": lambda index: index.get_stats().document_count,
}


def nodes(*arguments):
    script = Path(__file__).parents[2] / ".ci" / "opensearch"
    environment = os.environ | {"OPENSEARCH_PORT": "9270"}
    return subprocess.check_output([script, *arguments], env=environment, text=True).strip()


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except LaurusError as error:
        return str(error)


def main():
    cluster = nodes("start", "3")
    indexes = [connect(f"{cluster}/replicas-{n}?shards=6&replicas={n}") for n in (0, 1)]
    for index in indexes:
        index.create_index({"fields": {"t": {"Text": {}}, "one": {"Integer": {}}}})
    health = "/_cluster/health?wait_for_status=green&timeout=60s"
    assert (
        urllib3.request("GET", cluster.removeprefix("opensearch+") + health, timeout=70).status
        == 200
    )
    for index in indexes:
        index.put_documents((str(n), {"t": "fox", "one": 1}) for n in range(SIZE))
        index.commit()
        assert {name: read(index) for name, read in READS.items()} == dict.fromkeys(READS, SIZE)
    begun = [iter(index.scan()) for index in indexes]
    nodes("kill", "2")
    for replicas, hits in enumerate(begun):
        found = outcome(lambda rest: sum(1 for _ in rest), hits)
        print(f"replicas={replicas}, a scan begun before: {found}")
        assert found == SIZE or isinstance(found, str)
    for moment in ("at once", "later"):
        for replicas, index in enumerate(indexes):
            for name, read in READS.items():
                found = outcome(read, index)
                print(f"replicas={replicas}, {name} {moment}: {found}")
                assert found == SIZE if replicas else isinstance(found, str)
        time.sleep(3)
    indexes[1].put_document("late", {"t": "fox"})
    indexes[1].commit()
    assert indexes[1].count() == SIZE + 1
    print("With a replica every answer was whole, and without one every read was refused.")


if __name__ == "__main__":
    try:
        main()
    finally:
        nodes("stop")
