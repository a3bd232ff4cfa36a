"""Finding the header, and the wanted columns in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from semimix_cli.data.log import Log
from semimix_cli.words import fold, quoted, suggestion

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

_ROWS_SEARCHED = 100


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With none named, all are read."""

    required: Sequence[str] = ()
    optional: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.required, *self.optional]))

    def found_in(self, cells: Sequence[str]) -> int:
        """How much a row looks like the header."""
        if not self.names:
            return sum(any(character.isalpha() for character in cell) for cell in cells)
        return len(set(map(fold, self.required or self.optional)) & set(map(fold, cells)))

    def is_complete(self, found: int) -> bool:
        return bool(self.required) and found == len(set(map(fold, self.required)))

    def positions(self, header: Sequence[str], place: str) -> dict[str, int]:
        """Where each column is. Letter case counts only where it tells two columns apart."""
        by_fold: dict[str, list[int]] = {}
        for position, cell in enumerate(header):
            by_fold.setdefault(fold(cell), []).append(position)
        present = [cell.strip() for cell in header if cell.strip()]
        log, positions, required = Log(), {}, set(self.required)
        for name in self.names or present:
            alike = by_fold.get(fold(name), [])
            found = [position for position in alike if header[position].strip() == name] or alike
            if len(found) > 1:
                log.problems.append(f"{place}: two columns are named {quoted(name)}. Rename one.")
            elif found:
                positions[name] = found[0]
            elif name in required:
                others = [cell for cell in present if cell not in required] or present
                advice = _as_list(name, present) or suggestion(name, others)
                log.problems.append(f"{place}: there is no column {quoted(name)}. {advice}")
        if not positions and not log.problems:
            log.problems.append(f"{place}: none of the spec's columns is in this header.")
        log.stop_if_problems()
        return positions


def _as_list(name: str, present: list[str]) -> str | None:
    """Advice for several columns written as one, such as `arm,age` or a formula."""
    parts = [part.strip() for part in re.split("[,+*]", name)]
    if len(parts) < 2 or not set(map(fold, parts)) <= set(map(fold, present)):
        return None
    product = " An interaction is a further term, written a:b." if "*" in name else ""
    return f"Write a list as [{', '.join(parts)}].{product}"


def find_header(rows: Iterable[Row], wanted: Wanted) -> tuple[int, Row]:
    """The likeliest header among the first rows, after its score."""
    best: tuple[int, Row] = (-1, (0, []))
    for line, cells in islice(rows, _ROWS_SEARCHED):
        found = wanted.found_in(cells)
        if (found, not best[0] and len(cells) > len(best[1][1])) > (best[0], False):
            best = found, (line, cells)
        if wanted.is_complete(found):
            break
    return best


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row[1]).strip())
