"""What a run measured, and its table."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass
class Result:
    group: str
    name: str
    seconds: float
    peer: str
    peer_seconds: float
    memcpy_seconds: float | None

    @property
    def speed_up(self) -> float:
        return self.peer_seconds / self.seconds


def by_group(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result)
    return groups


def mean_speed_up(results: Iterable[Result]) -> float:
    return statistics.geometric_mean(result.speed_up for result in results)


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 999e-6 else f"{seconds * 1e3:.3g} ms"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int] = (0,)) -> str:
    """Return Markdown that also lines up in a terminal. Columns of figures are aligned to the right."""
    cells = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if i in text_columns else ">" for i in range(len(header))]
    cells.insert(
        1, ["-" * (width - 1) + ("-" if side == "<" else ":") for side, width in zip(sides, widths, strict=True)]
    )
    padded = ([f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)] for row in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def results_table(results: Iterable[Result]) -> str:
    rows = []
    for group, members in by_group(results).items():
        rows.append([f"**{group}**", "", "", "", f"**{mean_speed_up(members):.2f}x**", ""])
        for r in members:
            share = f"{r.memcpy_seconds / r.seconds:.0%}" if r.memcpy_seconds else ""
            rows.append([r.name, duration(r.seconds), r.peer, duration(r.peer_seconds), f"{r.speed_up:.2f}x", share])
    return table(["Case", "pyacl", "Fastest peer", "Its time", "Speed-up", "Of memcpy"], rows, text_columns=(0, 2))
