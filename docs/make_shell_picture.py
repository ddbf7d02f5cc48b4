"""Draw shell.svg from the screen of a real `laurus-shell --demo`. Needs the `test` extra."""

import sys
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.terminal import Terminal

COLUMNS, ROWS = 104, 22
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 19, 16
BACKGROUND = "#16181d"
COLOURS = {
    "default": "#d7dae0",
    "red": "#f47067",
    "green": "#8ddb8c",
    "brown": "#e3c46b",
    "blue": "#6cb6ff",
    "brightblue": "#6cb6ff",
    "magenta": "#dcbdfb",
    "cyan": "#6fd3de",
}


def play(shell):
    shell.run("\\fields name,iata,position")
    shell.run("\\limit 5")
    shell.run("+international +position:geo3d_distance(wgs84(35.68, 139.77), 500km)")
    shell.type("tokyo AND contry:JP\r").wait("hint: If").ready()
    shell.type("elevation:>3000 AND tz:America/L").wait("America/Lima")


def runs(screen):
    """The SVG elements for each run of characters that look alike."""
    for row in range(screen.lines):
        cells = [screen.buffer[row][column] for column in range(screen.columns)]
        left, top = MARGIN, MARGIN + row * CELL_HEIGHT
        for look, group in groupby(cells, lambda cell: cell._replace(data="")):
            text = "".join(cell.data for cell in group)
            width = len(text) * CELL_WIDTH
            if look.bg != "default":
                size = f'width="{width + 0.5:.1f}" height="{CELL_HEIGHT + 0.5}"'
                yield f'<rect x="{left:.1f}" y="{top}" {size} fill="#{look.bg}"/>'
            if shown := text.strip():
                start = left + text.index(shown) * CELL_WIDTH
                place = f'x="{start:.1f}" y="{top + 14}" textLength="{len(shown) * CELL_WIDTH:.1f}"'
                style = f'fill="{COLOURS.get(look.fg, "#" + look.fg)}"'
                style += ' font-weight="bold"' * look.bold
                style += ' text-decoration="underline"' * look.underscore
                yield f"<text {place} {style}>{escape(shown).replace(' ', '&#160;')}</text>"
            left += width


def main():
    with tempfile.TemporaryDirectory() as state:
        variables = {"XDG_STATE_HOME": state, "LAURUS_DEMO_PLAIN": "1"}
        with Terminal("laurus-shell", "--demo", columns=COLUMNS, rows=ROWS, **variables) as shell:
            play(shell)
            elements = list(runs(shell.screen))
            shell.type("\x03").ready().type("\x04").finish()
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
        *elements,
        "</svg>\n",
    ]
    Path(__file__).with_name("shell.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
