"""Turns what a tmux pane shows into a PNG, cell by cell."""

import subprocess
from html import escape

from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

WIDTH, HEIGHT, MARGIN = 9, 19, 10  # pixels
FONT = 'font-family="DejaVu Sans Mono, Noto Sans Mono CJK SC, monospace" font-size="15"'
ANSI = [(22, 24, 29), (255, 123, 123), (140, 207, 126), (242, 192, 92)]
ANSI += [(108, 182, 255), (199, 160, 245), (86, 200, 216), (215, 218, 224)]
DARK = TerminalTheme(ANSI[0], ANSI[7], ANSI, [(110, 118, 134), *ANSI[1:]])
LIGHT = TerminalTheme((251, 251, 250), (36, 41, 47), ANSI)

# A terminal draws these itself, so that they join. Up, down, left, right: 1 is light and 2 heavy.
LINES = {"─": "0011", "│": "1100", "├": "1101", "┤": "1110", "┴": "1011", "┼": "1111", "┬": "0111"}
LINES |= {"╭": "0101", "╮": "0110", "╰": "1001", "╯": "1010", "━": "0022", "┃": "2200"}
LINES |= {"┏": "0202", "┓": "0220", "┗": "2002", "┛": "2020"}
BLOCKS = {
    "█": (0, 0, 1, 1),
    "▌": (0, 0, 0.5, 1),
    "▐": (0.5, 0, 0.5, 1),
    "▀": (0, 0, 1, 0.5),
    "▄": (0, 0.5, 1, 0.5),
}


def png(ansi, path, theme=DARK):
    rows = Text.from_ansi(ansi.removesuffix("\n")).split("\n", allow_blank=True)
    console = Console(color_system="truecolor")
    behind, marks = [], []
    for y, row in enumerate(rows):
        x = 0
        for text, style, _ in row.render(console):
            style = style or console.get_style("none")
            ink = style.color.get_truecolor(theme) if style.color else theme.foreground_color
            paper = style.bgcolor.get_truecolor(theme, False) if style.bgcolor else theme.background_color
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            behind.append(_box(x, y, cell_len(text), 1, paper.hex))
            for character in text:
                marks.append(_mark(character, x, y, ink.hex, style))
                x += cell_len(character)
    width, height = max(row.cell_len for row in rows) * WIDTH + 2 * MARGIN, len(rows) * HEIGHT + 2 * MARGIN
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {FONT}>'
        f'<rect width="100%" height="100%" fill="{theme.background_color.hex}"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(behind + marks)}</g></svg>'
    )
    subprocess.run(["rsvg-convert", "-o", path], input=svg.encode(), check=True)


def _box(x, y, width, height, fill):
    size = f'width="{width * WIDTH}" height="{height * HEIGHT}"'
    return f'<rect x="{x * WIDTH}" y="{y * HEIGHT}" {size} fill="{fill}"/>'


def _mark(character, x, y, ink, style):
    if character in BLOCKS:
        left, top, width, height = BLOCKS[character]
        return _box(x + left, y + top, width, height, ink)
    if character in LINES:
        middle = f"{(x + 0.5) * WIDTH} {(y + 0.5) * HEIGHT}"
        sides = ((0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5))
        ends = [
            f"{(x + dx) * WIDTH} {(y + dy) * HEIGHT}"
            for (dx, dy), on in zip(sides, LINES[character], strict=True)
            if on != "0"
        ]
        route = f"M{ends[0]} {'Q' if character in '╭╮╰╯' else 'L'}{middle} {ends[1]}"
        route += "".join(f"M{middle} L{end}" for end in ends[2:])
        weight = 2.4 if "2" in LINES[character] else 1
        return f'<path d="{route}" fill="none" stroke="{ink}" stroke-width="{weight}"/>'
    if character.isspace():
        return ""
    extras = ' font-weight="bold"' * bool(style.bold) + ' font-style="italic"' * bool(style.italic)
    extras += ' opacity="0.6"' * bool(style.dim)
    return f'<text x="{x * WIDTH}" y="{y * HEIGHT + 14.5}" fill="{ink}"{extras}>{escape(character)}</text>'
