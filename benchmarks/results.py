"""What a run measured, and its table."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

TIE = 0.05  # how far from 1 a speed-up may lie and still print as 1.0x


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

    @property
    def is_tie(self) -> bool:
        return abs(self.speed_up - 1) < TIE

    @property
    def is_loss(self) -> bool:
        return self.speed_up < 1 and not self.is_tie

    @property
    def library(self) -> str:
        return self.peer.partition(" (")[0]


def by_group(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result)
    return groups


def mean_speed_up(results: Iterable[Result]) -> float:
    return statistics.geometric_mean(result.speed_up for result in results)


def duration(seconds: float, digits: int = 3) -> str:
    rounded = float(f"{seconds:.{digits}g}")
    return f"{rounded * 1e6:g} µs" if rounded < 1e-3 else f"{rounded * 1e3:g} ms"


def ratio(speed_up: float) -> str:
    """Two digits, which is as many as runs agree on."""
    return f"{speed_up:.1f}x" if speed_up < 9.95 else f"{float(f'{speed_up:.2g}'):g}x"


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
