"""`\\map` in the terminal and in a real browser, the pager, and the formats of `\\export`."""

import codecs
import re
import shutil
from pathlib import Path

import pytest

from laurus_dsl import connect
from laurus_shell.cli import main
from support.terminal import Terminal

MARKUP = '</script><img src=x onerror="window.ran=1"><script>window.ran=1</script><!-- @SCRIPT@'
WEB = re.compile("^https?:")
PLACES = {
    "west": {"name": "Suva\x1b[2J", "at": (-18, 178)},
    "<b>middle</b>": {"name": MARKUP, "at": (-17, 180)},
    "east": {"name": "Niué", "at": (-16, -178)},
    "nowhere": {"name": "Atlantis"},
}


@pytest.fixture(autouse=True)
def _islands(tmp_path):
    with connect(tmp_path / "laurus_index") as index:
        index.create_index({"fields": {"name": {"Text": {}}, "at": {"Geo": {}}}})
        index.put_documents(PLACES.items())


def test_the_terminal_map_keeps_the_date_line_in_the_middle(capsys):
    assert main(["-c", "\\sort -_id", "-c", "\\map"]) == 0
    out, err = capsys.readouterr()
    rows = [line for line in out.splitlines() if line.startswith("│")]
    at = {c: (y, x) for y, row in enumerate(rows) for x, c in enumerate(row) if c.isdigit()}
    west, east, middle = at["1"], at["2"], at["3"]
    assert west[1] < middle[1] < east[1] and west[0] > middle[0] > east[0]
    assert "1  west  Suva\\x1b[2J" in out and "\x1b" not in out
    assert "3 points" in err and "Hits without a point: 1." in err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("\\map * | top name", "gives a table"),
        ("\\map * | fields name", "needs a stored Geo"),
        ("\\map name:atlantis", "None of the hits"),
        ("\\map --output", "Usage: \\map --output FILE"),
        ("\\map --output name:suva", "with .html"),
        ("\\export --format xls out.csv", "no format `xls`"),
    ],
)
def test_refusals(capsys, command, cause):
    assert main(["-c", command]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("arguments", ["--format excel-csv o.csv", "o.csv --format=excel-csv"])
def test_export_for_excel(arguments):
    assert main(["-c", f"\\export {arguments} _id:east | fields name"]) == 0
    assert Path("o.csv").read_bytes() == codecs.BOM_UTF8 + "id,name\neast,Niué\n".encode()


def test_only_long_output_is_paged():
    with Terminal("laurus-shell", rows=20, PAGER="sed -n 's/Searching/paged/p'") as shell:
        short = shell.run("name:atlantis")
        assert short.index("Atlantis") < short.index("1 hit")
        long = shell.run("\\help")
        assert "paged (without QUERY" in long and "\\quit" not in long


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs `chromium` on the PATH")
def test_the_page_in_a_browser():
    from playwright.sync_api import expect, sync_playwright

    assert main(["-c", '\\map --output "the map.html" * OR name:"</title><i>"']) == 0
    colour_at = """([x, y]) =>
        [...document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data]"""
    with sync_playwright() as playwright:
        # No name resolves, so neither the page nor the browser itself can reach a host.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, asked = browser.new_page(viewport={"width": 1000, "height": 600}), []
        page.route(WEB, lambda route: asked.append(route.request.url) or route.abort())
        page.goto(Path("the map.html").absolute().as_uri())
        expect(page.locator("#offline")).to_be_visible()
        assert page.evaluate(colour_at, [500, 300]) == [0xD7, 0x26, 0x3D, 255]
        page.mouse.click(500, 300)
        assert page.locator("dd").all_text_contents()[:2] == ["<b>middle</b>", MARKUP]
        assert page.title() == '* OR name:"</title><i>" · 3 points'
        assert page.locator("img, b, i").count() == 0 and page.evaluate("window.ran") is None
        assert {url.split("/")[2] for url in asked} == {"tile.openstreetmap.org"}

        tile = b'<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256">'
        tile += b'<rect width="256" height="256" fill="blue"/></svg>'
        page.route(
            WEB,
            lambda route: route.fulfill(
                body=tile,
                content_type="image/svg+xml",
                headers={"Access-Control-Allow-Origin": "*"},
            ),
        )
        with page.expect_response(WEB):
            page.click("#in")
        page.wait_for_function(f"() => ({colour_at})([450, 250]).join() == '0,0,255,255'")
        assert page.evaluate(colour_at, [500, 300])[0] == 0xD7
        browser.close()
