"""What one run of the shell knows: its index, its settings and its last query."""

import argparse
import copy
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from laurus_dsl.cli.options import DEFAULT_DIRECTORY, named_credentials, named_synonyms
from laurus_dsl.diagnostics import counted
from laurus_dsl.display.answers import note
from laurus_dsl.display.problems import printable
from laurus_dsl.display.records import FOR_PEOPLE
from laurus_dsl.errors import LaurusError, NoIndexError, UsageError
from laurus_dsl.plan.request import Request
from laurus_dsl.schema.model import Schema
from laurus_shell.storage import SavedQueries

if TYPE_CHECKING:
    from laurus_dsl.index.index import Index

HOW_TO_CONNECT = "`\\connect DIR` or `\\connect URL` opens one, and `\\connect demo` a sample."
HOW_TO_CREATE = "`\\load FILE` or `create index SCHEMA_FILE` makes one."


class Quit(Exception):
    """The user has asked to leave."""


@dataclass
class Settings:
    limit: int = 10
    sort: str | None = None
    fields: list[str] | None = None
    fusion: str | None = None
    boosts: dict[str, float] = field(default_factory=dict)
    ranking: str | None = None
    format: str = "table"
    timing: bool = False
    timeout: float | None = None


class Session:
    def __init__(self, args: argparse.Namespace, *, interactive: bool) -> None:
        self.args = args
        self.interactive = interactive
        self.given_schema = Schema.from_file(args.schema) if args.schema else None
        self.defaults = Settings(format=args.format, timing=interactive)
        self.settings = copy.replace(self.defaults)
        self.params: dict[str, Any] = {}
        self.saved = SavedQueries()
        self.index: Index | None = None
        #: The schema as last seen. Keystrokes read this, since asking the index might wait.
        self.schema = self.given_schema
        self.last_query: str | None = None
        #: Where the page on show starts, and where the next would; None if there is no next.
        self.offset = 0
        self.next_offset: int | None = None
        #: Text that the next prompt starts with.
        self.draft = ""
        #: Ends whatever uses the index in the background, before that is closed.
        self.release: Callable[[], None] = lambda: None

    @property
    def name(self) -> str:
        if self.index is None:
            return "laurus"
        location = self.index.location
        _, is_url, address = location.partition("://")
        return printable(address if is_url else os.path.basename(os.path.abspath(location)))

    def connected(self) -> Index:
        """The connection, which holds an index."""
        if self.index is None:
            raise UsageError(f"No index is open. {HOW_TO_CONNECT}")
        if not self.index.exists:
            raise NoIndexError(f"There is no index at {self.index.location}. {HOW_TO_CREATE}")
        return self.index

    def connected_to_create(self) -> Index:
        """The connection, or else a new one to the engine's default directory."""
        return self.index or self.connect(DEFAULT_DIRECTORY)

    def connect(self, target: str) -> Index:
        """Open a directory, a server or `demo`. If that fails, the old index stays open."""
        from laurus_dsl.embedding import named_embedders
        from laurus_dsl.index.opening import connect

        embedders = named_embedders(self.args.embedder)
        if target == "demo":
            from laurus_dsl.demo import open_demo

            index = open_demo(embedders, self.args.timeout)
        else:
            synonyms = named_synonyms(self.args)
            index = connect(
                target,
                credentials=named_credentials(self.args),
                embedders=embedders,
                timeout=self.args.timeout,
            )
            index.use_synonyms(synonyms)
        try:
            self.close()
        finally:
            self.index, self.schema = index, self.given_schema
            self.next_offset, self.offset = None, 0
            # These name the old index's fields.
            self.settings.sort, self.settings.fields, self.settings.boosts = None, None, {}
        return index

    def cache_schema(self) -> None:
        if self.index is not None:
            with suppress(LaurusError):
                self.schema = self.index.schema

    def close(self) -> None:
        self.release()
        index, self.index = self.index, None
        if index is not None:
            waiting = index.uncommitted
            index.close()
            if waiting:
                note(f"Committed {counted(waiting, 'write')} on closing.", "")

    def request(self, text: str, offset: int = 0) -> Request:
        chosen = self.settings
        options = chosen.sort, chosen.fields, chosen.fusion, chosen.boosts, chosen.ranking
        return Request(text, self.params, chosen.limit, offset, *options, timeout=chosen.timeout)

    def reply(self, text: str) -> None:
        """Say that a command is done, but not amid output that a program reads."""
        if self.settings.format in FOR_PEOPLE:
            print(printable(text))
        else:
            note(text, "")

    def remark(self, text: str) -> None:
        """Something that only a person at the prompt needs."""
        if self.interactive:
            note(text)
