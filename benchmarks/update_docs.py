"""Measure the whole suite, and rewrite the figures in README.md and docs/performance.md, and the chart.

    python benchmarks/update_docs.py [ISA ...] [--rounds N] [--saved]

It runs benchmarks/run.py on the best instruction set, and on AVX2 if that is another. Run it on a quiet machine, with
every peer installed. Measurements are kept in build/figures/, so naming one instruction set repeats only that.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from chart import draw_chart
from results import Result, by_group, duration, mean_speed_up, ratio, table

import pyacl

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
KEPT = ROOT / "build" / "figures"

ISAS = [isa for isa in pyacl.available_isas() if isa in (pyacl.available_isas()[0], "avx2")]
ISA_WORDS = {"avx512": "AVX-512", "avx2": "AVX2", "sse41": "SSE4.1", "neon": "NEON", "scalar": "scalar code"}
GROUP_WORDS = {
    "layout": "Transposes and reorders",
    "remap": "`remap` and `RemapPlan`",
    "warp": "Affine and perspective warps",
    "tensor": "Resizes, batches and model inputs",
    "frames": "From YUV frames",
    "volume": "Volumes",
    "small": "Arrays of 32x32 or less",
    "acl": "`pyacl.acl`",
}
STABLE_DIGITS = 2  # a third differs from one run to the next


@dataclass
class Run:
    isa: str  # in words
    processor: str
    software: str
    results: list[Result]

    @property
    def conditions(self) -> str:
        return f"{self.processor}, with {self.isa} and one thread"

    @property
    def losses(self) -> list[Result]:
        return sorted((result for result in self.results if result.is_loss), key=lambda result: result.speed_up)

    @property
    def score(self) -> str:
        ties, losses = sum(result.is_tie for result in self.results), len(self.losses)
        wins = len(self.results) - ties - losses
        return f"Of {len(self.results)} cases pyacl wins {wins}, ties {ties} and loses {losses}"


def measure(isa: str, rounds: int) -> None:
    outputs = ["--json", KEPT / f"{isa}.json", "--chart", KEPT / f"{isa}.png"]
    subprocess.run([sys.executable, HERE / "run.py", "--isa", isa, "--rounds", str(rounds), *outputs], check=True)


def load_run(isa: str) -> Run:
    saved = json.loads((KEPT / f"{isa}.json").read_text())
    return Run(ISA_WORDS[isa], saved["processor"], saved["software"], [Result(**r) for r in saved["results"]])


def mean_and_range(members: list[Result]) -> list[str]:
    speed_ups = [result.speed_up for result in members]
    spread = f"{ratio(min(speed_ups))} to {ratio(max(speed_ups))}" if len(members) > 1 else ""
    return [ratio(mean_speed_up(members)), spread]


def headline(best: Run) -> str:
    groups = by_group(best.results)
    rows = [[GROUP_WORDS[group], *mean_and_range(members)] for group, members in groups.items() if len(members) > 1]
    figures = table(["Job", "Speed-up (geometric mean)", "Range"], rows)
    release = best.software.partition(",")[0]
    return (
        f"{figures}\n\nThat is {release} on {best.conditions}. [{best.score}](docs/performance.md#where-a-peer-wins)."
    )


def overview(runs: list[Run]) -> str:
    best, *others = runs
    rows = []
    for group, members in by_group(best.results).items():
        elsewhere = [by_group(run.results).get(group) for run in others]
        means = [ratio(mean_speed_up(results)) if results else "" for results in elsewhere]
        rows.append([f"`{group}`", GROUP_WORDS[group], str(len(members)), *mean_and_range(members), *means])
    figures = table(["Group", "Job", "Cases", best.isa, "Its range", *(run.isa for run in others)], rows, (0, 1))
    return f"{figures}\n\nMeasured on {best.processor}, with one thread. Software: {best.software}."


def cases(runs: list[Run]) -> str:
    best, *others = runs
    header = ["Case", "pyacl", "Fastest peer", "Speed-up", "Of memcpy"]
    for run in others:
        header += [f"pyacl, {run.isa}", f"Speed-up, {run.isa}"]
    by_name = [{result.name: result for result in run.results} for run in others]
    rows = []
    for group, members in by_group(best.results).items():
        rows.append([f"**{group}**"] + [""] * (len(header) - 1))
        for result in members:
            share = f"{round(result.memcpy_seconds / result.seconds, 1):.0%}" if result.memcpy_seconds else ""
            row = [result.name, duration(result.seconds, STABLE_DIGITS), result.library, ratio(result.speed_up), share]
            for twin in (results.get(result.name) for results in by_name):
                row += [duration(twin.seconds, STABLE_DIGITS), ratio(twin.speed_up)] if twin else ["", ""]
            rows.append(row)
    unpadded = re.sub(" +", " ", table(header, rows, (0, 2)))  # padding would double its size
    return f"The first four columns of results are for {best.isa}.\n\n{unpadded}"


def losses(runs: list[Run]) -> str:
    scores = "\n".join(f"{run.score} with {run.isa}." for run in runs)
    rows = [[result.name, run.isa, result.library, ratio(result.speed_up)] for run in runs for result in run.losses]
    return f"{scores}\n\n{table(['Case', 'With', 'Peer', 'Speed-up'], rows, (0, 1, 2))}" if rows else scores


def rewrite(path: Path, sections: dict[str, str]) -> None:
    """Replace what lies between ``<!-- NAME -->`` and ``<!-- end -->``."""
    text = path.read_text("utf-8")
    for name, content in sections.items():
        before, _, after = re.split(rf"(?<=<!-- {name} -->)(.*?)(?=<!-- end -->)", text, flags=re.DOTALL)
        text = f"{before}\n\n{content.strip()}\n\n{after}"
    path.write_text(text, "utf-8")


def publish(runs: list[Run], root: Path) -> None:
    best = runs[0]
    sections = {"overview": overview(runs), "cases": cases(runs), "losses": losses(runs)}
    rewrite(root / "docs" / "performance.md", sections)
    rewrite(root / "README.md", {"headline": headline(best)})
    draw_chart(best.results, best.conditions, root / "docs" / "images" / "benchmark.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("isas", nargs="*", metavar="ISA", help=", ".join(ISAS))
    parser.add_argument("--rounds", type=int, default=12, help="as in run.py (default: 12)")
    parser.add_argument("--saved", action="store_true", help="measure nothing, and publish what was kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.isas) - set(ISAS):
        parser.error(f"{unknown.pop()!r} is not among {', '.join(ISAS)}")
    KEPT.mkdir(parents=True, exist_ok=True)
    if not arguments.saved:
        for isa in arguments.isas or ISAS:
            measure(isa, arguments.rounds)
    if missing := [isa for isa in ISAS if not (KEPT / f"{isa}.json").exists()]:
        print(f"the docs will be rewritten once these are measured too: {' '.join(missing)}")
    else:
        publish([load_run(isa) for isa in ISAS], ROOT)


if __name__ == "__main__":
    main()
