"""What a table's rows look like. This is for drafting a plan and for naming a cause; a check never guesses."""

import re
from itertools import takewhile

from sayso.checks.tables.table import Layout, Row, Table, first_rows, trimmed

TOTALS, UNITS = "a row of totals", "a row of units"
FENCE, RULE, NOTE = "a code fence", "a ruled line", "a note"

_FENCE = re.compile(r"(?:```|~~~)[\w`~ -]*")
_RULE = re.compile(r"(?=.*[-=]{3})[-=:+| ]++")
_NUMBER = re.compile(r"[-+(−]?[$€£¥]? ?\d[\d.,' \xa0]*(?:[eE][-+]?\d+)?\)? ?[%$€£¥]?|=.+")
_TOTAL = re.compile(
    r"(?i)\W*(?:grand |sub-?|overall )?(?:totals?|totale?s?|totaal|totalt|sum|summe|summa|suma|somme|gesamt(?:summe)?"
    r"|razem|итого|всего|合計|合计|总计|합계)(?: général| general| \(.{0,40}\))?\W*"
)
_UNIT = re.compile(
    r"(?i)[(\[].{1,20}[)\]]|units?|[-–%‰$€£¥#°]|°[cfk]|[kmcµn]?(?:g|m|l|s|w|wh|v|a|hz|pa|j|mol)[23²³]?(?:/\w{1,4})?"
    r"|[kmgt]i?b|usd|eur|gbp|jpy|chf|lbs?|oz|ft|mi|mph|ppm|pcs|min|h|hrs?|hours|days|years|count|yyyy\S*"
)
_MISSING = re.compile(r"(?i)n/?a|null|none|nan|nil|tbd|unknown|pending|[-–?.]*|#.*")
_NOTE = re.compile(r"(?i)#.*|\*.*|\(?\d+ (?:rows?|records?).*|(?:source|notes?|generated|exported|end of)\b.*")


def apparent_layout(table: Table, assumed: Layout) -> Layout:
    """The delimiter and the header that the first rows suggest."""
    best, best_fit = assumed, (0, 0)
    for delimiter in dict.fromkeys((assumed.delimiter, *table.delimiters)):
        sample = first_rows(table, delimiter)
        if delimiter == assumed.delimiter and sample and _is_only(_FENCE, sample[0]):
            best = best._replace(skip_rows=1)  # holds for a table of one column, too
        top = next((index for index, row in enumerate(sample) if _is_header(row, sample[index + 1 :])), None)
        if top is None:
            continue
        width = len(sample[top])
        fit = sum(len(row) == width or not table.delimiters for row in sample[top:]), width
        if fit > best_fit and (2 * fit[0] >= len(sample) - 2 or (fit[0] > 1 and fit[0] == len(sample) - top)):
            best, best_fit = assumed._replace(delimiter=delimiter, skip_rows=top), fit
    return best


def above_header(table: Table, layout: Layout) -> list[str]:
    """What each row above the header is."""
    rows = first_rows(table, layout.delimiter)[: layout.skip_rows]
    return [FENCE if _is_only(_FENCE, row) else "a title" for row in rows]


def below_header(table: Table, layout: Layout) -> list[str]:
    """What each row is that stands between the header and the data."""
    rows = first_rows(table, layout.delimiter)[layout.skip_rows + 1 :]
    kinds = (
        RULE if _is_only(_RULE, row) else UNITS if _is_units(row, rows[at + 1 :]) else "" for at, row in enumerate(rows)
    )
    return list(takewhile(bool, kinds))


def footer(last_rows: list[Row], width: int) -> list[str]:
    """What each row is that follows the data, from the last upward. Whatever follows a fence is a note."""
    fence = next((at for at, row in enumerate(last_rows) if _is_only(_FENCE, row)), len(last_rows))
    after = [NOTE] * len(last_rows[fence + 1 :]) + [FENCE] * (fence < len(last_rows))
    kinds = (_footer_kind(trimmed(last_rows[at]), last_rows[:at], width) for at in reversed(range(fence)))
    return [*after, *takewhile(bool, kinds)]


def _footer_kind(cells: Row, above: list[Row], width: int) -> str:
    words = [cell for cell in cells if cell and not _NUMBER.fullmatch(cell)]
    has_figures = len(words) < sum(map(bool, cells))
    if _is_only(_RULE, cells):
        return RULE
    if len(cells) == 1 < width and _NOTE.fullmatch(cells[0]):
        return NOTE
    if above and has_figures and (bool(words and _TOTAL.fullmatch(words[0])) or (not words and _is_bare(cells, above))):
        return TOTALS
    return ""


def _is_bare(cells: Row, above: list[Row]) -> bool:
    """Figures with no label, below rows that all have one, and none less than the sum of those above it."""
    if cells[0] or len(above) < 2 or not all(row[0].strip() for row in above):
        return False
    try:
        sums = {at: sum(float(row[at]) for row in above) for at, cell in enumerate(cells) if cell}
        return all(cells[at].startswith("=") or float(cells[at]) >= total - 0.01 > 0 for at, total in sums.items())
    except (ValueError, IndexError):
        return False


def _is_only(pattern: re.Pattern[str], row: Row) -> bool:
    return all(pattern.fullmatch(cell) for cell in trimmed(row) if cell)


def _is_units(row: Row, below: list[Row]) -> bool:
    """It has words over columns of figures, and nothing of its own in the others."""
    cells = {index: cell for index, cell in enumerate(trimmed(row)) if cell}
    figures = {index for index in cells if _holds_figures(index, below)}
    named = [cells[index] for index in figures if not _MISSING.fullmatch(cells[index])]
    others = [cell for index, cell in cells.items() if index not in figures]
    if not named or any(map(_NUMBER.fullmatch, named)):
        return False
    return all(map(_UNIT.fullmatch, others)) and all(len(cell) <= 20 for cell in named)


def _holds_figures(column: int, rows: list[Row]) -> bool:
    cells = [row[column].strip() for row in rows if column < len(row) and row[column].strip()]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)


def _is_header(row: Row, below: list[Row]) -> bool:
    """A title, a `key,value` line and Excel's `sep=` line are all far narrower than most rows below them."""
    width = len(trimmed(row))
    if width < 2 or _groups_columns(row, below):
        return False
    far_wider = 3 if width == 2 else 2 * width
    wider = [other for other in below if len(trimmed(other)) >= far_wider]
    # However few its rows, a table under a long preamble begins with a row of names and runs to the end.
    is_table = len(wider) > 1 and below[-len(wider) :] == wider and all(map(_is_name, trimmed(wider[0])))
    return 2 * len(wider) <= len(below) and not is_table


def _groups_columns(row: Row, below: list[Row]) -> bool:
    """The upper row of a header of two: it has gaps, and the next names every column, those of figures too."""
    names = trimmed(below[0]) if below else []
    is_fuller = all(map(_is_name, names)) and len(names) > 1 + sum(map(bool, trimmed(row)))
    return is_fuller and any(_holds_figures(index, below[1:]) for index in range(len(names)))


def _is_name(cell: str) -> bool:
    return bool(cell) and not any(map(str.isdigit, cell[:1]))
