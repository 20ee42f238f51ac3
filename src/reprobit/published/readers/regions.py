"""Where the tables are among the lines of a page or a log, and which lines are their captions and notes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reprobit.published.readers.phrases import Phrase, TextLine
from reprobit.published.readers.surroundings import CAPTION, CONTINUED, LIKE_A_NOTE, NOTE, PANEL

_MOST_TEXT_LINES = 10
"""Between two rows of numbers of one table, and in its heading."""
_LEGEND = re.compile(r"(?:^|[:;,] )\^?[*+†]+ ?[=:]? ?p ?[<≤]|Signif\. codes|0 ['‘]\*\*\*", re.I)
_FIGURE = re.compile(r"(?i:fig(?:ure|\.)) ?[A-Z]?\d+[.:]")


@dataclass
class Region:
    """A table is the lines from `start` up to `end`; with caption and notes, from `top` up to `bottom`."""

    start: int
    end: int
    top: int
    bottom: int
    caption: str = ""
    notes: tuple[str, ...] = ()


def table_regions(lines: list[TextLine]) -> Iterator[Region]:
    """Each run of rows with decimal numbers, together with its heading."""
    at = floor = 0
    while at < len(lines):
        line = lines[at]
        # The top of a page may have only the last rows of a table, with its counts.
        is_rest = (
            at < 5 and line.has_values and not line.typed and not any(n.has_decimals for n in lines[:25])
        )
        if (line.has_decimals or is_rest) and not _is_outside(line):
            body = _ruled_body(lines, at, floor) or range(at, at + 1)
            start = _heading_start(lines, at, body.start, floor)
            end = _body_end(lines, start, at, body.stop)
            region = Region(start, end, start, end)
            _add_surroundings(region, lines, floor)
            at = floor = region.bottom
            yield region
        else:
            at += 1


def _ruled_body(lines: list[TextLine], first: int, floor: int) -> range | None:
    """The lines between the two like rules around a typeset row. Even sentences there are rows."""

    def rule(way: range) -> int | None:
        for at in way:
            line = lines[at]
            if line.strokes:
                return at
            if line.typed or line.gap >= 1 or CAPTION.match(line.text) or NOTE.match(line.text):
                break
        return None

    upper, lower = rule(range(first, floor - 1, -1)), rule(range(first, len(lines)))
    if upper is None or lower is None or not _is_as_wide(lines[lower], lines[upper].strokes):
        return None
    body = range(upper + 1, lower)
    return body if 3 * sum(lines[at].has_decimals for at in body) > max(len(body), 3) else None


def _is_outside(line: TextLine) -> bool:
    """Whether it starts a caption or a note."""
    if _LEGEND.search(line.text):
        return True
    is_row = len(line.phrases) > 1 and line.has_decimals and all(p.is_value for p in line.phrases[1:])
    return not is_row and bool(CAPTION.match(line.text) or NOTE.match(line.text) or _FIGURE.match(line.text))


def _is_prose(line: TextLine, values_left: float) -> bool:
    """Whether it is too long for a label, or runs on from the labels into the columns of numbers."""
    if not line.words or line.has_values or PANEL.match(line.text):
        return False
    if line.words[0].left > values_left - 8 * line.space:
        return False
    longest = max(line.phrases, key=lambda phrase: len(phrase.words))
    return len(longest.words) > (6 if longest.right > values_left and longest is line.phrases[0] else 11)


def _values_left(line: TextLine) -> float:
    return next((phrase.left for phrase in line.phrases[1:] if phrase.is_value), line.phrases[0].left)


def _body_end(lines: list[TextLine], start: int, first: int, end: int) -> int:
    """Goes down from the first row of decimals, past `end`, to the line after the last row or its rule."""
    rows = [line for line in lines[first:end] if line.has_values]
    left, fullest = min(map(_values_left, rows)), max(rows, key=_fullness)
    frame = next((line.strokes for line in lines[start:first] if line.strokes), ())
    for at in range(end, len(lines)):
        line, above = lines[at], lines[at - 1]
        closed = above.strokes and line.gap >= 1
        if closed or line.gap > 3 or at - end > _MOST_TEXT_LINES or _is_outside(line):
            break
        wraps = _is_prose(above, left) or (line.typed and not frame)
        if _is_prose(line, left) and wraps:
            break
        if line.has_values:
            headed = any(between.words and between.words[-1].right > left for between in lines[end:at])
            is_apart = headed or (line.gap >= 1 and not frame)
            if is_apart and fullest.has_decimals and _clash(fullest, lines[at : at + 4]):
                break
            end, left = at + 1, min(left, _values_left(line))
            fullest = max(fullest, line, key=_fullness)
        elif end == at and (
            line.tied or (above.text.count("(") > above.text.count(")") and ")" in line.text)
        ):
            end += 1
        elif line.strokes:
            is_title = len(above.phrases) == 1 and not above.has_values and bool(lines[at - 2].strokes)
            is_full = line.strokes[0][0] < left - 4 * line.space and line.strokes[-1][1] > left
            is_top = bool(lines[end - 1].strokes) and not _is_as_wide(line, frame)
            if is_full and (is_top or (above.strokes and line.gap > 0.3)):
                break  # the frame of the next table
            if not is_title and not any(_is_prose(between, left) for between in lines[end:at]):
                end = at + 1 if _closes(lines[end:at], left) else end
            frame = frame or line.strokes
        elif line.typed and _starts_output(lines, at, left, bool(frame)):
            break
    return end


def _fullness(row: TextLine) -> tuple[bool, int]:
    return row.has_decimals, len(row.phrases)


def _is_as_wide(rule: TextLine, other: tuple[tuple[float, float], ...]) -> bool:
    return not other or abs(rule.strokes[-1][1] - other[-1][1]) < rule.space


def _closes(between: list[TextLine], values_left: float) -> bool:
    """Whether lines without numbers above a rule are the table's last rows, not the next one's heading."""
    return all(line.words and line.words[0].left < values_left and line.gap < 1 for line in between) and (
        not between or len(between[0].phrases) > 1 or between[0].words[-1].right < values_left
    )


def _clash(row: TextLine, others: list[TextLine]) -> bool:
    """Whether the numbers of these lines cannot stand in the columns of that row."""

    def straddles(cells: list[Phrase], columns: list[Phrase]) -> bool:
        return any(sum(c.left < cell.right and cell.left < c.right for c in columns) > 1 for cell in cells)

    lines = [line for line in others if line.has_decimals and not _is_outside(line)]
    clashes = [straddles(row.phrases, line.phrases) or straddles(line.phrases, row.phrases) for line in lines]
    return bool(clashes) and all(clashes)


def _starts_output(lines: list[TextLine], at: int, values_left: float, framed: bool) -> bool:
    """Whether a line without numbers starts a program's next block, and is no row of this one."""
    line = lines[at]
    among_values = line.words[-1].right > values_left
    if framed:
        return (
            bool(line.gap)
            and among_values
            and len(line.phrases) == 1
            and line.words[0].left < values_left / 2
        )
    goes_on = at + 1 < len(lines) and lines[at + 1].has_values and not lines[at + 1].gap
    return (bool(line.gap) and (among_values or not goes_on)) or (line.text.endswith(":") and not goes_on)


def _heading_start(lines: list[TextLine], first: int, start: int, floor: int) -> int:
    """Goes up from `start`, at or above `first`. `headed` is past a heading, `topped` past a rule over it."""
    rows = [line for line in lines[first : first + 2 * _MOST_TEXT_LINES] if line.has_values]
    rows = [row for row in rows if row is lines[first] or not _clash(lines[first], [row])]
    left, margin = min(map(_values_left, rows)), min(row.words[0].left for row in rows)
    headed = topped = False
    for at in range(start - 1, max(floor, first - 3 * _MOST_TEXT_LINES) - 1, -1):
        line, gap = lines[at], lines[at + 1].gap
        if gap > 2 or (gap >= 0.7 and topped) or _is_outside(line):
            break
        in_frame = _is_ruled_above(lines, at, floor)
        if (gap >= 1 and headed and not in_frame) or _is_prose(line, left):
            break
        if line.strokes:
            is_full = line.strokes[0][0] < max(left - 4 * line.space, margin + line.space)
            start, topped = at, headed and is_full
            continue
        labelled = line.words[0].left < margin + line.space
        is_level = line.words[0].left < margin + (3 if line.typed else 6) * line.space
        is_body = line.has_values and (labelled or is_level) and not re.search(r"\(1\).*\(2\)", line.text)
        if not headed and (is_body or PANEL.match(line.text)):
            start = at
        elif line.words[-1].right > left and (len(line.phrases) > 1 or not labelled):
            follows_caption = at and CAPTION.match(lines[at - 1].text) and line.gap <= gap + 0.3
            if len(line.phrases) == 1 and (headed or topped) and follows_caption:
                break
            boxed = (
                at
                and lines[at - 1].strokes
                and _is_as_wide(lines[at - 1], lines[start].strokes)
                and line.gap < 0.7
            )
            if topped and not boxed and (line.gap >= 0.35 or not in_frame) and len(line.phrases) == 1:
                break  # a title
            if topped and line.has_values and labelled:
                break
            start, headed = at, True
        elif headed and (topped or not in_frame):
            break
    return start


def _is_ruled_above(lines: list[TextLine], at: int, floor: int) -> bool:
    """Whether a rule follows within a few lines upwards, with no caption before it."""
    for line in reversed(lines[max(floor, at - 4) : at + 1]):
        if line.strokes or _is_outside(line):
            return bool(line.strokes)
    return False


def _add_surroundings(region: Region, lines: list[TextLine], floor: int) -> None:
    for at in range(region.start - 1, max(floor, region.start - 14) - 1, -1):
        if lines[at + 1].gap > 3:
            break
        if CAPTION.match(lines[at].text):
            region.top, region.caption = at, _joined(lines[at : region.start])
            break
        if at < region.start - 3 and lines[at].gap >= 1:
            break
    paragraphs = [
        _joined(p) for p in _paragraphs_below(region, lines) if _may_be_note(p, lines[region.end - 1])
    ]
    region.caption = region.caption or next((text for text in paragraphs if CAPTION.match(text)), "")
    region.notes = tuple(text for text in paragraphs if text != region.caption and text.strip("-"))
    above = lines[region.start - 1] if region.start > floor else None
    if not region.caption and above and not above.typed and len(above.phrases) == 1:
        is_title = lines[region.start].gap < 1 and len(above.words) < 12 and not above.text.endswith(".")
        region.caption = above.text if is_title else ""


def _paragraphs_below(region: Region, lines: list[TextLine]) -> list[list[TextLine]]:
    """The notes, and a caption if there is none above. Moves the region's bottom past them."""
    paragraphs: list[list[TextLine]] = []
    captioned = bool(region.caption)
    margin = min(line.words[0].left for line in lines[region.start : region.end] if line.words)
    for at in range(region.end, len(lines)):
        line = lines[at]
        starts = _is_outside(line) and not _FIGURE.match(line.text)
        is_caption = bool(CAPTION.match(line.text)) and not CONTINUED.search(line.text)
        if (is_caption and captioned) or line.gap >= (3 if starts else 0.7):
            break
        if paragraphs and line.words and not starts and _is_running_text(line, lines[region.start : at]):
            break
        if line.strokes and lines[at - 1].strokes and line.gap > 0.1 and not line.typed:
            break  # the frame of the next table
        if line.words and not starts and _heads_table(lines[at : at + 3], margin):
            break
        captioned |= is_caption
        starts = starts and not lines[at - 1].text.endswith(("=", "<"))
        if line.words and (starts or not paragraphs or (line.typed and re.match("[A-Z(]", line.text))):
            paragraphs.append([])
        if line.words:
            paragraphs[-1].append(line)
        region.bottom = at + 1
    return paragraphs


def _may_be_note(paragraph: list[TextLine], row: TextLine) -> bool:
    """A long paragraph in the type of the table's rows is running text, unless it is worded as a note."""
    sentences = _joined(paragraph).split(". ")
    is_worded = any(NOTE.match(text) or LIKE_A_NOTE.match(text) or CAPTION.match(text) for text in sentences)
    return is_worded or len(paragraph) < 4 or paragraph[0].space < 0.97 * row.space


def _is_running_text(line: TextLine, above: list[TextLine]) -> bool:
    """Whether a line below the notes is in larger type than they are, or wider than they and the table."""
    worded = [other for other in above if other.words]
    is_wider = line.words[-1].right > max(other.words[-1].right for other in worded) + 4 * line.space
    return not line.typed and (line.space > 1.05 * worded[-1].space or (is_wider and len(line.words) > 7))


def _heads_table(lines: list[TextLine], margin: float) -> bool:
    """Whether the first line is the title, heading or first row of another table."""
    first = lines[0]
    is_row = [
        line.has_decimals and len(line.phrases) > 2 - line.typed and not _is_outside(line) for line in lines
    ]
    is_centred = first.words[0].left > margin + 4 * first.space
    if is_row[0] or (is_centred and any(line.strokes for line in lines[1:2])):
        return True
    return any(is_row) and (first.text.endswith(":") or len(first.phrases) > 1 or is_centred)


def _joined(lines: list[TextLine]) -> str:
    """As one paragraph, with words that were broken at the ends of lines made whole."""
    text = "\n".join(line.text for line in lines if line.words)
    return re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", text).replace("\n", " ")
