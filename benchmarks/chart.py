"""A bar per case: how many times as fast pyacl is as the fastest peer."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from results import Result, by_group, mean_speed_up, ratio

WIN, LOSS, QUIET = "#2a78b5", "#d9622b", "#666666"
HEADING_ROWS = 1.5  # a group's name, and the gap below its bars


def draw_groups(axes: Axes, groups: dict[str, list[Result]], rows: float, longest: float) -> None:
    row = 0
    beside = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
    for group, members in groups.items():
        axes.text(-0.02, row, f"{group}: {ratio(mean_speed_up(members))}", weight="bold", size=11, **beside)
        for result in members:
            row += 1
            axes.text(-0.02, row, result.name, size=9, **beside)
            axes.barh(row, result.speed_up - 1, 0.7, left=1, color=LOSS if result.is_loss else WIN)
            label = f" {ratio(result.speed_up)} {result.library}"
            axes.text(max(result.speed_up, 1), row, label, va="center", size=8, color=QUIET)
        row += HEADING_ROWS
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    ticks = [2.0**power for power in range(-1, 8) if 2**power < 2 * longest]
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks], size=9)
    axes.set(xlim=(0.4, 5 * longest), ylim=(rows, -1), yticks=[])
    axes.minorticks_off()
    axes.spines[["left", "top", "right"]].set_visible(False)


def tallest(columns: list[dict[str, list[Result]]]) -> float:
    return max(sum(len(members) + HEADING_ROWS for members in column.values()) for column in columns)


def draw_chart(results: list[Result], conditions: str, path: Path) -> None:
    groups_in_order = list(by_group(results).items())
    splits = ([dict(groups_in_order[:cut]), dict(groups_in_order[cut:])] for cut in range(len(groups_in_order)))
    columns = [column for column in min(splits, key=tallest) if column]
    rows = tallest(columns) - 1
    figure = Figure(figsize=(6.8 * len(columns), 1.2 + 0.22 * rows), layout="constrained")
    figure.suptitle(f"pyacl's speed-up over the fastest peer for each case\n{conditions}", size=12)
    for axes, groups in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        draw_groups(axes, groups, rows, max(2, *(result.speed_up for result in results)))
    figure.savefig(drawn := io.BytesIO(), format="png", dpi=90)
    Image.open(drawn).convert("RGB").quantize(128).save(path)  # a palette makes the file a third of the size
