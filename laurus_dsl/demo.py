"""The demo index: the airports that have an IATA code, from the `airportsdata` package.

It is built once into the user's cache. Each `open_demo` works on a private copy of that.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from laurus_dsl.deadline import DEFAULT_TIMEOUT, require_seconds
from laurus_dsl.display.problems import printable
from laurus_dsl.display.progress import progress_bar
from laurus_dsl.embedding import DEFAULT_MODEL, Embedder, extra_installed, load_model
from laurus_dsl.engines import open_directory
from laurus_dsl.errors import LaurusError, UnavailableError
from laurus_dsl.index.index import Index
from laurus_dsl.index.opening import connect_directory
from laurus_dsl.schema.model import Schema

#: Set to 1 for the demo without its `embedding` field, even where the `embed` extra is installed.
PLAIN_VARIABLE = "LAURUS_DEMO_PLAIN"
_KEYWORD = {"Text": {"analyzer": "keyword"}}
_FIELDS: Mapping[str, Any] = {
    "name": {"Text": {}},
    "city": {"Text": {}},
    "iata": _KEYWORD,
    "country": _KEYWORD,
    "tz": _KEYWORD,
    "elevation": {"Float": {}},
    "location": {"Geo": {}},
    "position": {"Geo3d": {}},
}
# Raise this when the fields, the documents or the engine's format change.
_VERSION = 1
_METRES_PER_FOOT = 0.3048
_SECONDS_BETWEEN_DOWNLOADS = 3600
_BATCH = 250


def open_demo(
    embedders: Mapping[str, Embedder] | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Index:
    """A private copy of the demo, which is deleted on closing."""
    require_seconds(timeout)
    cache = user_cache_path("laurus-dsl", appauthor=False) / f"demo-{_VERSION}-{_data_version()}"
    try:
        built = _with_vectors(cache) or _built(cache / "plain", None)
        return _private_copy(built, embedders, timeout)
    except OSError as error:
        raise UnavailableError(
            f"Cannot set up the demo in {error.filename or cache}: {error.strerror or error}. "
            "XDG_CACHE_HOME and TMPDIR choose where it goes."
        ) from None


def _private_copy(built: Path, embedders: Mapping[str, Embedder] | None, timeout: float) -> Index:
    copy = Path(tempfile.mkdtemp(prefix="laurus-demo-"))
    remove = partial(shutil.rmtree, copy, ignore_errors=True)
    try:
        shutil.copytree(built, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        engine = open_directory(copy, timeout / 3)
    except BaseException as error:
        remove()
        if isinstance(error, LaurusError):
            raise UnavailableError(f"{error} Delete {built} to rebuild the demo.") from None
        raise
    engine.location = "demo"
    return Index(engine, embedders, remove, timeout)


def _data_version() -> int:
    """The size of the data file stands for its version, which is slow to look up."""
    package = find_spec("airportsdata")
    if package is None or package.origin is None:
        raise UnavailableError("The demo needs its data. Run: pip install airportsdata")
    return Path(package.origin).with_name("airports.csv").stat().st_size


def _with_vectors(cache: Path) -> Path | None:
    if os.getenv(PLAIN_VARIABLE, "0") not in ("", "0") or not extra_installed():
        return None
    target, failure = cache / "vectors", cache / "no-model.txt"
    if target.is_dir():
        return target
    # Offline, every start would otherwise wait for the download to fail again.
    if not (
        failure.exists() and time.time() - failure.stat().st_mtime < _SECONDS_BETWEEN_DOWNLOADS
    ):
        model = load_model(DEFAULT_MODEL)
        try:
            _say(
                f"Getting {DEFAULT_MODEL} for the demo; {PLAIN_VARIABLE}=1 skips it.", chatter=True
            )
            model(["airport"])
        except LaurusError as error:
            cache.mkdir(parents=True, exist_ok=True)
            failure.write_text(str(error), encoding="utf-8")
        else:
            return _built(target, model)
    reason = failure.read_text(encoding="utf-8").rstrip(".")
    _say(f"The demo has no `embedding` field. {reason}. Delete {failure} to try again now.")
    return None


def _say(line: str, *, chatter: bool = False) -> None:
    if not chatter or sys.stderr.isatty():
        print(printable(line), file=sys.stderr)


def _built(target: Path, model: Embedder | None) -> Path:
    """`target` appears by one rename, so it is whole if it is there."""
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    with suppress(Timeout):
        lock.acquire(timeout=0)
    if not lock.is_locked:
        _say("Waiting for another process to build the demo.", chatter=True)
        lock.acquire()
    draft = target.with_suffix(".draft")
    try:
        if not target.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
            _build(draft, model)
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
    return target


def _build(directory: Path, model: Embedder | None) -> None:
    documents = list(airports(with_text=model is not None))
    fields, embedders = dict(_FIELDS), {}
    if model:
        fields["embedding"] = {"Flat": {"dimension": len(model(["airport"])[0])}}
        embedders["embedding"] = model
    with connect_directory(directory, embedders=embedders) as index, progress_bar() as progress:
        index.create_index(Schema({"fields": fields, "default_fields": ["name", "city"]}))
        for start in range(0, len(documents), _BATCH):
            progress("Building the demo", start, len(documents))
            index.put_documents(documents[start : start + _BATCH])
        index.commit()


def airports(*, with_text: bool = False) -> Iterator[tuple[str, dict[str, Any]]]:
    """The demo's documents by ICAO code; `with_text` adds the text to embed."""
    import airportsdata

    for airport in airportsdata.load("IATA").values():
        metres = airport["elevation"] * _METRES_PER_FOOT
        point = {"lat": airport["lat"], "lon": airport["lon"]}
        fields = {
            "name": airport["name"],
            "city": airport["city"] or None,
            "iata": airport["iata"],
            "country": airport["country"],
            "tz": airport["tz"] or None,
            "elevation": round(metres, 1),
            "location": point,
            "position": {**point, "alt": metres},
        }
        if with_text:
            parts = airport["name"], airport["city"], airport["subd"], airport["country"]
            fields["embedding"] = ", ".join(dict.fromkeys(filter(None, parts)))
        yield airport["icao"], fields
