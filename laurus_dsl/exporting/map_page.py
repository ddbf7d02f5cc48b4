"""Hits as one web page with a map. Only its background comes from the network."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

import msgspec

from laurus_dsl.display.maps import western_edge
from laurus_dsl.geodesy import LatLon

#: A point, and the names and values to show for it.
type Marker = tuple[LatLon, Sequence[tuple[str, str]]]


def map_page(title: str, markers: Sequence[Marker]) -> bytes:
    """Stored text is only ever data for the page's script, which is the only one that may run."""
    folder = files(__package__)
    script = folder.joinpath("map_page.js").read_text(encoding="utf-8")
    west = western_edge([point for point, _ in markers])
    data = msgspec.json.encode({"title": title, "west": west, "markers": markers}).decode()
    parts = {
        "SCRIPT": script,
        "HASH": b64encode(sha256(script.encode()).digest()).decode(),
        "DATA": data.replace("<", r"\u003c"),  # So that no text can end its element.
    }
    page = folder.joinpath("map_page.html").read_text(encoding="utf-8")
    return re.sub(r"@([A-Z]+)@", lambda found: parts[found[1]], page).encode()
