"""Measure everything again, and rewrite the figures in README.md and docs/performance.md, and the chart.

    python benchmarks/update_docs.py [PIECE ...]

Measurements are kept in build/figures/, so that naming some pieces repeats only those. Needs Linux and two cores.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from chart import draw_chart
from results import Result, by_group, mean_speed_up, results_table, table

import pyacl

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
KEPT = ROOT / "build" / "figures"

NARROWER = [isa for isa in pyacl.available_isas()[1:] if isa != "scalar"]
RUNS = {"best": [], **{isa: ["--isa", isa] for isa in NARROWER}, "threads": ["--threads", "2"]}
PIECES = [*RUNS, "scaling", "sweep"]
GROUP_WORDS = {
    "layout": "Transposes and reorders",
    "remap": "`remap` and `RemapPlan`",
    "warp": "Affine and perspective warps",
    "tensor": "Resizing and model inputs",
    "frames": "From YUV frames",
    "volume": "Warps and resizes of volumes",
    "small": "Arrays of 32x32 or less",
}


@dataclass
class Run:
    conditions: str
    software: str
    results: list[Result]

    @property
    def setting(self) -> str:
        return ", ".join(self.conditions.split(", ")[-2:])


def measure(piece: str) -> None:
    print(f"measuring: {piece}", file=sys.stderr)
    outputs = ["--json", KEPT / f"{piece}.json", "--chart", KEPT / f"{piece}.png"]
    command = [HERE / "run.py", *RUNS[piece], *outputs] if piece in RUNS else [HERE / f"{piece}.py"]
    done = subprocess.run([sys.executable, *command], stdout=subprocess.PIPE, encoding="utf-8", check=True)
    (KEPT / f"{piece}.txt").write_text(done.stdout, "utf-8")


def load_run(piece: str) -> Run:
    saved = json.loads((KEPT / f"{piece}.json").read_text())
    return Run(saved["conditions"], saved["software"], [Result(**result) for result in saved["results"]])


def headline(best: Run) -> str:
    rows = []
    for group, words in GROUP_WORDS.items():
        members = by_group(best.results)[group]
        ratios = [result.speed_up for result in members]
        rows.append([words, f"{mean_speed_up(members):.1f}x", f"{min(ratios):.1f}x to {max(ratios):.1f}x"])
    losses = sum(result.speed_up < 1 for result in best.results)
    figures = table(["Job", "Speed-up (geometric mean)", "Range"], rows)
    return f"{figures}\n\nOn {best.conditions}. A peer is faster in {losses} of the {len(best.results)} cases."


def overview(runs: list[Run]) -> str:
    rows = [[run.setting, *(f"{mean_speed_up(m):.2f}x" for m in by_group(run.results).values())] for run in runs]
    return table(["Setting", *by_group(runs[0].results)], rows)


def losses(runs: list[Run]) -> str:
    rows = [
        [run.setting, result.name, result.peer, f"{result.speed_up:.2f}x"]
        for run in runs
        for result in sorted(run.results, key=lambda result: result.speed_up)
        if result.speed_up < 1
    ]
    return table(["Setting", "Case", "Peer", "Speed-up"], rows, (0, 1, 2)) if rows else "None of these cases."


def rewrite(path: Path, sections: dict[str, str]) -> None:
    """Replace what lies between ``<!-- NAME -->`` and ``<!-- end -->``."""
    text = path.read_text("utf-8")
    for name, content in sections.items():
        before, _, after = re.split(rf"(?<=<!-- {name} -->)(.*?)(?=<!-- end -->)", text, flags=re.DOTALL)
        text = f"{before}\n\n{content.strip()}\n\n{after}"
    path.write_text(text, "utf-8")


def publish() -> None:
    runs = [load_run(piece) for piece in RUNS]
    best = runs[0]
    draw_chart(best.results, best.conditions, ROOT / "docs" / "images" / "benchmark.png")
    rewrite(ROOT / "README.md", {"headline": headline(best)})
    sections = {
        "overview": overview(runs),
        "machine": f"- Processor: {best.conditions.removesuffix(', ' + best.setting)}.\n- Software: {best.software}.",
        "losses": losses(runs),
        "cases": "\n\n".join(f"### {run.setting}\n\n{results_table(run.results)}" for run in runs),
        "scaling": (KEPT / "scaling.txt").read_text("utf-8"),
        "sweep": (KEPT / "sweep.txt").read_text("utf-8").partition("\n\n")[0],
    }
    rewrite(ROOT / "docs" / "performance.md", sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pieces", nargs="*", metavar="PIECE", help=", ".join(PIECES))
    pieces = parser.parse_args().pieces or PIECES
    if unknown := set(pieces) - set(PIECES):
        parser.error(f"no piece is named {unknown.pop()!r}; there are {', '.join(PIECES)}")
    KEPT.mkdir(parents=True, exist_ok=True)
    for piece in pieces:
        measure(piece)
    if missing := [piece for piece in PIECES if not (KEPT / f"{piece}.txt").exists()]:
        print(f"the docs will be rewritten once these are measured too: {' '.join(missing)}")
    else:
        publish()


if __name__ == "__main__":
    main()
