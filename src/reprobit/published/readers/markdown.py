"""Markdown: pipe tables, HTML and LaTeX within it, and pandoc's tables that are laid out with spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt

from reprobit.published.grid import Grid, GridCell, Place
from reprobit.published.readers.assembly import GridBuilder, grid_cell, shown
from reprobit.published.readers.console import read_console
from reprobit.published.readers.document import END_OF_OUTPUT, Block, Paragraph, document_grids
from reprobit.published.readers.latex import read_latex
from reprobit.published.readers.markup import html_blocks, html_text
from reprobit.published.readers.tex_text import with_maths_shown

_PARSER = MarkdownIt("commonmark")
_PIPE_RULE = re.compile(r"(?=.*\|)[ |:]*+-[-|: ]*+$")
_KNITTED = re.compile(r"(?m)^ *(?:##|#>)")
_CHUNK = re.compile(r"(?m)(^``` ?(?:\{\.?)?[rR]\b.*\n)((?:(?!```).*\n)*+)")
_EMBEDDED = re.compile(
    r"\s*(?:(?:##|#>) *)?(?:(?:<\w[^<>]{0,99}>){0,4}?<(table)\b|\\begin\{((?:long)?table\*?|tabular[x*]?)\})",
    re.I,
)
_EMPHASIS = re.compile(r"(?<![\w*\\).\]])(\*{1,3})(?!p\s*[<≤=])([^*\s](?:[^*]{0,200}[^*\s\\])?)\1")


def read_markdown(text: str) -> list[Grid]:
    """The tables of a Markdown file, and those in its code blocks."""
    return [_without_marks(grid) for grid in document_grids(_blocks(_CHUNK.sub(_prompted, text).split("\n")))]


def read_log(text: str) -> list[Grid]:
    """The tables of plain text, into which a program may also have printed LaTeX or HTML."""
    lines = text.split("\n")
    has_markup = re.search(r"(?i)</table|\\end\{", text) and any(map(_EMBEDDED.match, lines))
    return document_grids(_blocks(lines, is_markdown=False)) if has_markup else read_console(text)


def _prompted(chunk: re.Match[str]) -> str:
    """A chunk of R as the console would echo it, unless output was pasted into it."""
    lines, depth, goes_on = [], 0, False
    for line in chunk[2].split("\n"):
        if not (code := line.partition("#")[0].strip()):
            lines.append(line)
            continue
        if re.search(r"\.\d++ +[-<\d]|^(?:R?>|Call:)", code):
            return chunk[0]
        lines.append(f"{'+' if goes_on else '>'} {code}")
        depth = max(depth + code.count("(") - code.count(")"), 0)
        goes_on = depth > 0 or code.endswith(("+", ">", "%", "-"))
    return chunk[1] + "\n".join(lines)


def _blocks(lines: list[str], is_markdown: bool = True) -> Iterator[Block]:
    at = 0
    while at < len(lines):
        end = at + 1
        if embedded := _EMBEDDED.match(lines[at]):
            closing = "</table" if embedded[1] else f"\\end{{{embedded[2].lower()}}}"
            end = next((n + 1 for n in range(at, len(lines)) if closing in lines[n].lower()), len(lines))
            source = _KNITTED.sub("", "\n".join(lines[at:end]))
            yield from html_blocks(source, at) if embedded[1] else read_latex(source, at + 1)
        elif not is_markdown:
            yield Paragraph(lines[at], Place(line=end))
        elif "|" in lines[at] and end < len(lines) and _PIPE_RULE.match(lines[end]):
            end = next((n for n in range(end + 1, len(lines)) if "|" not in lines[n]), len(lines))
            yield _pipe_table(lines[at:end], at + 1)
        elif lines[at].startswith(("```", "~~~", ":::")):
            yield END_OF_OUTPUT
        else:
            yield Paragraph(re.sub(r"^ *: (?=\S)", "Table: ", lines[at]), Place(line=end))
        at = end


def _pipe_table(lines: list[str], first: int) -> Grid:
    builder = GridBuilder()
    for number, line in enumerate(lines, first):
        if number == first + 1:
            builder.rule()
            continue
        line = re.sub(r"(?<=>)\|([zt])\|", r"\\|\1\\|", line.strip())  # R's Pr(>|z|), left unescaped
        texts = re.split(r"(?<!\\)\|", line.removeprefix("|"))
        builder.add_row(
            GridCell(text.strip(" "), Place(line=number)) for text in texts[: -1 if texts[-1] == "" else None]
        )
    return builder.grid(Place(line=first))


def inline_text(text: str) -> str:
    """What a line of Markdown shows. Stars after a number are stars, whatever they might pair with."""
    text = re.sub(r"(?<!-)--(?=\.?\d)", "–", text.removesuffix("\\"))  # pandoc's dash, and its line break
    if not re.search(r"[*_\\$<&^~`\[]", text):
        return text
    text = re.sub(r"\^([^\s^<]+)\^", r"<sup>\1</sup>", with_maths_shown(text))
    text = _EMPHASIS.sub(r"\2", re.sub(r"~([^\s~]+)~", r"\1", text))
    text = re.sub(r"(?<!\\)\*", r"\\*", text).replace("\\ ", "\u00a0")
    return html_text(_PARSER.renderInline(text))


def _without_marks(grid: Grid) -> Grid:
    def cleaned(cell: GridCell) -> GridCell:
        new = grid_cell(inline_text(cell.text), cell.place, cell.span, cell.doubt)
        return replace(new, indented=new.indented or cell.indented)

    return replace(
        grid,
        rows=tuple(tuple(map(cleaned, row)) for row in grid.rows),
        caption=shown(inline_text(grid.caption.lstrip("# ").removeprefix("Table: "))),
        notes=tuple(shown(inline_text(note)) for note in grid.notes),
    )
