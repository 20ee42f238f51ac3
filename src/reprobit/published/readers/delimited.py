"""CSV and its relatives, also as esttab writes them for Excel."""

import re

from reprobit.io.formats.text import delimiter_of, split_rows
from reprobit.published.grid import Grid, Place
from reprobit.published.readers.assembly import GridBuilder, grid_cell
from reprobit.published.readers.limits import MAX_GRID_CELLS, check_limit

_PROTECTED = re.compile(r'(?<![^,;\t\n])=(?=")')
"""The sign before `="0.10"`, which keeps Excel from taking the text for a number."""
_INTERVAL = re.compile(r"[(\[][-−\d.]+[,;] ?[-−\d.]+[)\]]")


def is_delimited(text: str) -> bool:
    """Whether most lines have one delimiter, and are neither prose nor laid out with spaces."""
    lines = [_INTERVAL.sub("", line) for line in text.split("\n", 200)[:200] if line.strip()]
    spaced = sum("   " in line.strip() for line in lines) > len(lines) / 4
    marks = [r"\t(?![-\d.]+  +[-.\d])"] if spaced else ["\t", ",(?! [a-z]+ )", ";(?! [a-z]+ )"]
    return any(sum(bool(re.search(mark, line)) for line in lines) > 0.7 * len(lines) for mark in marks)


def read_delimited(text: str, suffix: str) -> Grid:
    """All rows, titles and empty ones included."""
    text = _PROTECTED.sub("", re.sub(r'"=""([^"]*)"""', r'"\1"', text))
    delimiter = delimiter_of(text, suffix)
    check_limit(text.count(delimiter) * (delimiter != " "), MAX_GRID_CELLS, "cells")
    builder, line = GridBuilder(), 1
    for row in split_rows(text, delimiter, "the table"):
        is_frame = re.fullmatch(r"sep=.?|\s*```\w*\s*", "".join(row))
        texts = [] if is_frame else [re.sub(r'^\s*="(.*)"\s*$', r"\1", cell) for cell in row]
        while texts and not texts[-1].strip():
            texts.pop()
        builder.add_row(grid_cell(cell, Place(line=line)) for cell in texts)
        line += 1 + sum(cell.count("\n") for cell in row)
    return builder.grid(Place(line=1))
