"""Time pyacl beside whichever peers are installed, print a table and draw a chart.

    python benchmarks/run.py [GROUP ...] [--threads N] [--isa NAME] [-k TEXT]

benchmarks/suite.py lists the groups and their cases. Each result is checked before it is timed.
"""

import argparse
import json
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path

from case import Case
from chart import draw_chart
from results import Result, results_table
from timing import take_turns
from tqdm import tqdm

import pyacl

# What holds OpenCV, its copy of Intel IPP, and PyTorch to an instruction set.
LIMITS = {
    "avx2": ("AVX512-SKX,AVX512-CLX", "avx2", "avx2"),
    "sse41": ("AVX512-SKX,AVX512-CLX,AVX_VNNI,AVX2,FP16,AVX", "sse42", "default"),
}
LIMIT_VARIABLES = ("OPENCV_CPU_DISABLE", "OPENCV_IPP", "ATEN_CPU_CAPABILITY")
ALWAYS_WIDEST = ("ONNX Runtime", "JAX", "kornia-rs")  # these sit out when the others are held back
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS")

TUNING_CALLS = 12  # after which pyacl has settled on a route
CASE_SECONDS = 0.6  # a case whose rounds would take longer gets fewer
FEWEST_ROUNDS = 3


def set_up_libraries(isa: str, threads: int) -> tuple[str, ...]:
    """Return the peers that must sit out. The peers read these settings when they are imported."""
    pyacl.set_isa(isa)
    pyacl.set_num_threads(threads)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)), JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")
    if hasattr(os, "sched_setaffinity"):  # JAX has no other limit
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    if isa == pyacl.available_isas()[0] or isa not in LIMITS:
        return ()
    os.environ.update(zip(LIMIT_VARIABLES, LIMITS[isa], strict=True))
    return ALWAYS_WIDEST


def processor_name() -> str:
    if platform.system() == "Linux":
        fields = dict(re.findall(r"^(.+?)\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
        if "model name" in fields and "cpu family" in fields:
            return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
    return platform.processor() or platform.machine()


def measure(group: str, case: Case, rounds: int) -> Result:
    case.check()
    trial = take_turns(case.peers, rounds=1)
    rivals = {name: call for name, call in case.peers.items() if trial[name] < 3 * min(trial.values())}
    contenders = {"pyacl": case.ours, **rivals} | ({"memcpy": case.memcpy} if case.memcpy else {})
    for _ in range(TUNING_CALLS):
        case.ours()
    round_seconds = 2 * sum(trial[name] for name in rivals)  # a turn has two calls or more
    rounds = min(rounds, max(FEWEST_ROUNDS, int(CASE_SECONDS / round_seconds)))
    best = take_turns(contenders, rounds, pause_seconds=0.015 if pyacl.get_num_threads() > 1 else 0)
    peer = min(rivals, key=best.__getitem__)
    return Result(group, case.name, best["pyacl"], peer, best[peer], best.get("memcpy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP")
    parser.add_argument("--threads", type=int, default=1, help="for every library (default: 1)")
    parser.add_argument(
        "--isa", choices=pyacl.available_isas(), default=pyacl.get_isa(), help="avx2 and sse41 hold the peers back too"
    )
    parser.add_argument("-k", default="", metavar="TEXT", help="only the cases with TEXT in their name")
    parser.add_argument("--rounds", type=int, default=12, help="most turns for each contender (default: 12)")
    parser.add_argument("--chart", type=Path, default="benchmark.png", help="where to draw (default: benchmark.png)")
    parser.add_argument("--json", type=Path, help="where to save the figures")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")

    absent = set_up_libraries(arguments.isa, arguments.threads)
    from peers import versions
    from suite import GROUPS

    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no group is named {unknown.pop()!r}; there are {', '.join(GROUPS)}")
    conditions = f"{processor_name()}, {arguments.isa}, {arguments.threads} thread{'s' * (arguments.threads > 1)}"
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items() if name not in absent)
    software = f"pyacl {pyacl.__version__}, Python {platform.python_version()} on {platform.system()}, {libraries}"
    print(conditions, software, sep="\n", end="\n\n")

    results = []
    builders = [(group, build) for group in arguments.groups or GROUPS for build in GROUPS[group]]
    for group, build in (progress := tqdm(builders, unit="case", leave=False, disable=None)):
        case = build()
        if arguments.k.lower() not in case.name.lower():
            continue
        progress.set_postfix_str(case.name)
        case.peers = {name: call for name, call in case.peers.items() if not name.startswith(absent)}
        if case.peers:
            results.append(measure(group, case, arguments.rounds))
        else:
            progress.write(f"skipped, since none of its peers is installed: {case.name}")
    if not results:
        parser.error("no case was timed")

    print(results_table(results))
    draw_chart(results, conditions, arguments.chart)
    print(f"\nchart: {arguments.chart}")
    if arguments.json:
        figures = {"processor": processor_name(), "software": software, "results": [*map(asdict, results)]}
        arguments.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
