"""A shell, an MCP server, loads and six searches on one directory at once, with kills among them.

Each writer counts up in ids of its own, so an answer must hold a gapless run of each: at least what
was acknowledged before it was asked for. LAURUS_DSL_SHARING_ROUNDS makes the test run for longer.
"""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from laurus_dsl import connect
from support.mcp_clients import OURS, bare_client
from support.programs import DSL, SHELL

ROUNDS = int(os.getenv("LAURUS_DSL_SHARING_ROUNDS", "1"))
WRITERS = ("shell", "mcp", "load")
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def document(writer, number):
    return {"writer": writer, "n": number}


class Tools:
    def __init__(self, folder):
        self.folder, self.directory = folder, folder / "index"
        self.options = ["--index-dir", str(self.directory), "--timeout", "180"]
        #: How many documents of each writer have been acknowledged, and how many sent.
        self.stored, self.sent = dict.fromkeys(WRITERS, 0), dict.fromkeys(WRITERS, 0)
        self.answers = 0

    def check(self, ask):
        least = dict(self.stored)
        found = ask()
        model = []
        for writer in WRITERS:
            count = sum(id.startswith(writer) for id, _ in found)
            assert least[writer] <= count <= self.sent[writer]
            model += [(f"{writer}{n}", document(writer, n)) for n in range(count)]
        assert len(found) == len(model)
        assert dict(found) == dict(model)
        self.answers += 1

    def next_of(self, writer, count=1):
        numbers = range(self.stored[writer], self.stored[writer] + count)
        self.sent[writer] = max(self.sent[writer], numbers.stop)
        return numbers

    def search(self, rng):
        command = [DSL, "search", *self.options, "*", "--limit", "10000", "--format", "jsonl"]
        self.check(lambda: pairs(map(json.loads, subprocess.check_output(command).splitlines())))
        if rng.random() < 0.3:
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                time.sleep(rng.random())
                process.kill()

    def shell(self, rng):
        """Killed with a write uncommitted, which the next process then commits."""
        with subprocess.Popen([SHELL, *self.options], **_PIPES) as process:
            try:
                for commits in (True, True, False):
                    (n,) = self.next_of("shell")
                    put = f"put doc shell{n} {json.dumps(document('shell', n))}"
                    for statement in (put, "commit")[: 1 + commits]:
                        # A script's statement runs once the next begins, so a silent one follows.
                        print(statement, r"\set limit 10", sep="\n", file=process.stdin, flush=True)
                        assert process.stdout.readline()
                    self.stored["shell"] += 1
            finally:
                process.kill()

    def mcp(self, rng):
        def search():
            reply = call("search", query="*", limit=10_000, max_chars=10**6)
            return pairs(reply["structuredContent"]["results"])

        def call(tool, **arguments):
            reply = client.call(tool, **arguments)
            assert not reply.get("isError"), reply
            return reply

        with bare_client([*OURS, *self.options]) as client:
            for _ in range(3):
                (n,) = self.next_of("mcp")
                call("put_document", id=f"mcp{n}", document=document("mcp", n))
                call("commit")
                self.stored["mcp"] += 1
                self.check(search)

    def load(self, rng):
        """The first try is killed once it has the index."""
        numbers, file = self.next_of("load", 100), self.folder / "rows.jsonl"
        rows = ({"id": f"load{n}", **document("load", n)} for n in numbers)
        file.write_text("\n".join(map(json.dumps, rows)))
        command = [DSL, "load", *self.options, file]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            lock = self.directory / "laurus-dsl.lock"
            while process.poll() is None and not lock.read_text().startswith(f"{process.pid} "):
                time.sleep(0.002)
            time.sleep(rng.random() / 20)
            process.kill()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        self.stored["load"] = numbers.stop


def pairs(hits):
    return [(hit["id"], hit["document"]) for hit in hits]


@pytest.mark.skipif(sys.platform == "win32", reason="reads a locked file")
def test_all_tools_share_a_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    tools = Tools(tmp_path)

    def repeat(work, seed):
        rng = random.Random(seed)
        for _ in range(ROUNDS):
            work(rng)

    with connect(tools.directory, timeout=180) as index, ThreadPoolExecutor(9) as pool:
        index.create_index({"fields": {"writer": {"Text": {}}, "n": {"Integer": {}}}})
        work = [tools.shell, tools.mcp, tools.load, *[tools.search] * 6]
        running = [pool.submit(repeat, each, seed) for seed, each in enumerate(work)]
        while True:
            is_over = all(future.done() for future in running)
            tools.check(lambda: [(hit.id, hit.fields) for hit in index.scan()])
            if is_over:
                break
            time.sleep(0.1)
        for future in running:
            future.result()
    assert tools.stored == {"shell": 3 * ROUNDS, "mcp": 3 * ROUNDS, "load": 100 * ROUNDS}
    print(tools.answers, "answers")
