"""`laurus-dsl copy`."""

import argparse

from laurus_dsl.cli.options import add_login_options, named_credentials
from laurus_dsl.cli.parser import Parser
from laurus_dsl.credentials import Credentials
from laurus_dsl.diagnostics import counted
from laurus_dsl.display.answers import note
from laurus_dsl.display.problems import printable
from laurus_dsl.display.progress import progress_bar
from laurus_dsl.engines import takes_credentials
from laurus_dsl.index.copying import copy_index
from laurus_dsl.index.opening import connect


def configure(parser: Parser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a directory or a URL")
    parser.add_argument("target", metavar="TARGET", help="the same, where there is no index yet")
    parser.add_argument(
        "--skip-unreadable", action="store_true", help="leave out the fields that are not stored"
    )
    add_login_options(parser)


def run(args: argparse.Namespace) -> int:
    credentials = for_source = named_credentials(args)
    if _are_two_clusters(args.source, args.target):  # Neither may see the other's login.
        for_source = Credentials.from_environment("LAURUS_SOURCE")
    with (
        connect(args.source, credentials=for_source) as source,
        connect(args.target, credentials=credentials) as target,
        progress_bar() as progress,
    ):
        report = copy_index(source, target, progress, skip_unreadable=args.skip_unreadable)
    for each in report.notes:
        note(each, "yellow")
    copied = counted(report.documents, "document")
    print(printable(f"Copied {copied} to {target.location}, and compared them with the source."))
    return 0


def _are_two_clusters(*targets: str) -> bool:
    hosts = {target.strip().partition("://")[2].partition("/")[0] for target in targets}
    return all(map(takes_credentials, targets)) and len(hosts) > 1
