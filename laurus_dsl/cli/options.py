"""The options that several commands share: which index, and which schema."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from laurus_dsl.deadline import DEFAULT_TIMEOUT
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.model import Schema

if TYPE_CHECKING:
    from laurus_dsl.credentials import Credentials
    from laurus_dsl.index.index import Index
    from laurus_dsl.semantics.synonyms import Synonyms

DEFAULT_DIRECTORY = "laurus_index"


def add_index_options(parser: argparse.ArgumentParser, *, schema: bool = False) -> None:
    group = parser.add_argument_group("index")
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "--endpoint", metavar="URL", help="a laurus server or a cluster's index (LAURUS_ENDPOINT)"
    )
    where.add_argument("--index-dir", metavar="DIR", help="an index directory (LAURUS_INDEX_DIR)")
    where.add_argument("--demo", action="store_true", help="a private copy of the airports demo")
    group.add_argument(
        "--embedder",
        action="append",
        default=[],
        metavar="FIELD=MODEL",
        help="embed text for this vector field on the client",
    )
    group.add_argument("--synonyms", metavar="FILE", help="expand queries, by Solr's format")
    group.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"how long a search may take (default {DEFAULT_TIMEOUT:g})",
    )
    add_login_options(group)
    if schema:
        group.add_argument("--schema", metavar="FILE", help="a schema in JSON or TOML")


def add_login_options(group: Any) -> None:
    """There is no option for a password or a token, which other users could see in `ps`."""
    group.add_argument("--user", help="log in to a cluster as this user (LAURUS_CLUSTER_USER)")
    group.add_argument(
        "--ca-file", metavar="FILE", help="a cluster's private authority (LAURUS_CLUSTER_CA_FILE)"
    )


def named_credentials(args: argparse.Namespace) -> Credentials:
    from copy import replace

    from laurus_dsl.credentials import Credentials

    found = Credentials.from_environment()
    return replace(found, user=args.user or found.user, ca_file=args.ca_file or found.ca_file)


def named_index(args: argparse.Namespace, default: str | None = None) -> Index | None:
    """Open the index that the options or else the environment name, or else `default`."""
    endpoint, directory = args.endpoint, args.index_dir
    if not (endpoint or directory or args.demo):
        endpoint, directory = os.getenv("LAURUS_ENDPOINT"), os.getenv("LAURUS_INDEX_DIR")
        if endpoint and directory:
            raise UsageError(
                "LAURUS_ENDPOINT and LAURUS_INDEX_DIR are both set. "
                "Choose with --endpoint or --index-dir."
            )
        directory = directory or default
        if not (endpoint or directory):
            return None
    from laurus_dsl.embedding import named_embedders
    from laurus_dsl.index.opening import connect_directory, connect_server

    embedders = named_embedders(args.embedder)
    synonyms = named_synonyms(args)
    if args.demo:
        from laurus_dsl.demo import open_demo

        index = open_demo(embedders, args.timeout)
    elif endpoint:
        credentials = named_credentials(args)
        # A project's configuration file may be a stranger's.
        is_from_file = getattr(args, "endpoint_is_from_file", False)
        if is_from_file and endpoint != os.getenv("LAURUS_ENDPOINT"):
            credentials = credentials.without_login()
        index = connect_server(
            endpoint, embedders=embedders, timeout=args.timeout, credentials=credentials
        )
    else:
        index = connect_directory(directory, embedders=embedders, timeout=args.timeout)
    return index.use_synonyms(synonyms)


def named_synonyms(args: argparse.Namespace) -> Synonyms | None:
    from laurus_dsl.semantics.synonyms import Synonyms

    return Synonyms.from_file(args.synonyms) if args.synonyms else None


def optional_index(args: argparse.Namespace) -> Index | None:
    """The named index, or else the engine's default directory if it exists."""
    return named_index(args, DEFAULT_DIRECTORY if os.path.isdir(DEFAULT_DIRECTORY) else None)


def required_index(args: argparse.Namespace) -> Index:
    index = optional_index(args)
    if index is None:
        raise UsageError("Name an index: --index-dir DIR, --endpoint URL or --demo.")
    return index


def named_schema(args: argparse.Namespace) -> Schema | None:
    """The schema in `--schema`, or else that of the named index."""
    if args.schema:
        return Schema.from_file(args.schema)
    index = named_index(args)
    if index is None:
        return None
    with index:
        return index.schema
