import os
import subprocess
import sys
import tempfile

import airportsdata
import pytest

from laurus_dsl import demo
from laurus_dsl.demo import PLAIN_VARIABLE, open_demo
from laurus_dsl.embedding import extra_installed
from laurus_dsl.errors import UnavailableError
from laurus_dsl.geodesy import ecef_to_wgs84
from support.models import require_model
from support.servers import free_port

# Opens a demo of the Japanese airports alone, which is quick to build, and never closes it.
SMALL_DEMO = """
import airportsdata, os
from laurus_dsl import demo
japan = {k: a for k, a in airportsdata.load("IATA").items() if a["country"] == "JP"}
airportsdata.load = lambda key: japan
{change}
index = demo.open_demo()
print(index.count("*") == len(japan), list(index.schema.vector_fields))
"""


def start_small_demo(tmp_path, change="", **variables):
    (tmp_path / "tmp").mkdir(exist_ok=True)
    places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(tmp_path / "tmp")}
    return subprocess.Popen(
        [sys.executable, "-c", SMALL_DEMO.replace("{change}", change)],
        env=os.environ | places | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_contents():
    source = airportsdata.load("IATA")
    with open_demo() as index:
        assert (index.location, index.count("*")) == ("demo", len(source))
        assert index.schema.default_fields == ("name", "city")
        assert index.count("country:NA") == sum(a["country"] == "NA" for a in source.values())
        (denver,) = index.get_documents("KDEN")
    assert denver["iata"] == "DEN"
    assert 1640 < denver["elevation"] < 1670
    expected = source["DEN"]["lat"], source["DEN"]["lon"], denver["elevation"]
    assert ecef_to_wgs84(**denver["position"]) == pytest.approx(expected, abs=0.06)


def test_copies_are_private_and_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with open_demo() as first, open_demo() as second:
        first.delete_documents("RJTT")
        first.commit()
        assert (first.count("iata:HND"), second.count("iata:HND")) == (0, 1)
    with open_demo() as later:
        assert later.count("iata:HND") == 1
    assert not list(tmp_path.iterdir())


def test_two_first_users_after_a_killed_build(tmp_path):
    killed = start_small_demo(tmp_path, "demo.Index.commit = lambda self: os._exit(9)")
    assert (killed.communicate()[0], killed.returncode) == ("", 9)
    users = [start_small_demo(tmp_path) for _ in range(2)]
    assert [user.communicate() for user in users] == [("True []\n", "")] * 2
    assert not list((tmp_path / "tmp").iterdir())


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(UnavailableError, match="XDG_CACHE_HOME"):
        open_demo()


@pytest.mark.skipif(not extra_installed(), reason="needs the `embed` extra")
def test_offline_the_demo_opens_without_vectors(tmp_path):
    offline = {
        PLAIN_VARIABLE: "0",
        "HF_HOME": str(tmp_path / "models"),
        "HF_HUB_CACHE": str(tmp_path / "models"),
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
    }
    # The second start does not even try.
    for change in ("", "demo.load_model = None"):
        out, err = start_small_demo(tmp_path, change, **offline).communicate()
        assert out == "True []\n"
        (line,) = err.splitlines()
        assert line.startswith("The demo has no `embedding` field. Cannot get the model")


def test_text_queries_on_the_embedding_field(tmp_path, monkeypatch):
    require_model()
    some = [row for row in demo.airports(with_text=True) if row[1]["country"] in ("IS", "FJ")]
    monkeypatch.setattr(demo, "airports", lambda with_text: some)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv(PLAIN_VARIABLE)
    with open_demo() as index:
        assert index.schema.fields["embedding"].label == "Flat(384)"
        hits = index.search('embedding:"the capital of Iceland"', limit=3).hits
    assert "Reykjavik" in [hit.fields.get("city") for hit in hits]
