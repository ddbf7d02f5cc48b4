"""Load data files, or a folder of notes, into an index."""

from laurus_dsl.loading.load import check_stream, load_file, load_files, load_stream, open_data
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.loading.report import LoadReport

__all__ = [
    "LoadOptions",
    "LoadReport",
    "check_stream",
    "load_file",
    "load_files",
    "load_stream",
    "open_data",
]
