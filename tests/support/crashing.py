"""Work for a process that will be killed part of the way through."""

import os
import shutil

from laurus_dsl import connect
from support.stored import SCHEMA, edition

#: What the index holds once the writes of `commit` have been made.
AFTER = dict(edition("old", 30)[10:]) | dict(edition("new", 20)[15:])


def prepare(directory):
    """An index whose segment has deleted documents already."""
    with connect(directory) as index:
        index.create_index(SCHEMA)
        index.put_documents(edition("old", 30))
        index.commit()
        for number in range(5):
            index.delete_documents(str(number))


def _write(directory):
    index = connect(directory)
    for number in range(5, 10):
        index.delete_documents(str(number))
    index.put_documents(edition("new", 20)[15:])
    return index


def commit(directory):
    index = _write(directory)
    return index.close


def reopen(directory):
    return lambda: connect(directory).close()


def reindex(directory):
    index = _write(directory)
    index.commit()
    return lambda: index.update_field("title", {"Text": {"analyzer": "keyword"}}, reindex=True)


def run(work, directory, pipe):
    """Set `work` up, and do it once the other end of `pipe` has attached its tracer."""
    step = work(directory)
    pipe.send(None)
    pipe.recv()
    step()
    os._exit(0)


def copy_or_link(source, target):
    (os.link if source.endswith("laurus-dsl.lock") else shutil.copy2)(source, target)
