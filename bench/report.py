#!/usr/bin/python3
"""Runs the benchmarks beside their peers and prints each workload's ratio to the best peer.

It writes BUILD/bench/results.json, and the tables and plots of docs/performance.md. With --filter
or --allocator it writes only BUILD/bench/partial.json.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from reporting import results, tables

DOCS = Path(__file__).resolve().parent.parent / "docs"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "builds",
        metavar="BUILD",
        type=Path,
        nargs="+",
        help="a build with -Dbenchmarks=true; any after the first (another "
        "compiler, a shared library) adds a row of means",
    )
    parser.add_argument(
        "--filter", metavar="REGEX", help="run only cases whose group/workload/contender matches"
    )
    parser.add_argument("--allocator", choices=results.allocators(), help="use only this one")
    parser.add_argument(
        "--long", action="store_true", help="more cases, each for 100 ms, and the median of 3 runs"
    )
    parser.add_argument("--case-ms", type=int, help="how long a case is measured (default 40)")
    parser.add_argument("--repetitions", type=int, help="take the median of this many runs")
    parser.add_argument(
        "--update",
        action="store_true",
        help="merge into the stored results, and rewrite the manual from them all",
    )
    parser.add_argument(
        "--no-run", action="store_true", help="rewrite the manual from the stored results"
    )
    options = parser.parse_args()
    for build in options.builds:
        if not (build / "bench").is_dir():
            parser.error(f"{build} is not a Meson build with -Dbenchmarks=true")
        if (options.update or options.no_run) and not stored_at(build).exists():
            parser.error(f"{build} has no stored results")
    return options


def stored_at(build: Path) -> Path:
    return build / "bench" / "results.json"


def is_whole(options: argparse.Namespace) -> bool:
    return options.update or options.no_run or not (options.filter or options.allocator)


def measure(build: Path, options: argparse.Namespace) -> results.Results:
    keeps_stored = options.update or options.no_run
    measured = results.Results.load(stored_at(build)) if keeps_stored else results.Results()
    if not options.no_run:
        effort = results.Effort(
            case_ms=options.case_ms or (100 if options.long else 40),
            repetitions=options.repetitions or (3 if options.long else 1),
            thorough=options.long,
        )
        measured.update(results.run(build, options.filter or ".", effort, options.allocator))
    if not measured.cases:
        sys.exit(f"no benchmark of {build} was run")
    measured.save(stored_at(build) if is_whole(options) else build / "bench" / "partial.json")
    return measured


def rewrite_manual(sections: dict[str, str], cases: list[results.Case]) -> None:
    from reporting import plots  # Only this needs matplotlib.

    page = DOCS / "performance.md"
    page.write_text(
        re.sub(
            r"(<!-- begin (.+?) -->\n).*?(<!-- end \2 -->)",
            lambda found: f"{found[1]}\n{sections[found[2]]}\n{found[3]}",
            page.read_text(),
            flags=re.DOTALL,
        )
    )
    (DOCS / "plots").mkdir(exist_ok=True)
    plots.container_ratios(cases, DOCS / "plots" / "containers.svg")
    plots.stalled_reader(cases, DOCS / "plots" / "stalled_reader.svg")


def main() -> int:
    options = arguments()
    builds = [measure(build, options) for build in options.builds]
    sections = tables.sections(builds)
    for title, text in sections.items():
        if text:
            print(f"## {title}\n\n" + re.sub(r"</?(details|summary)>", "", text).strip() + "\n")
    if is_whole(options):
        rewrite_manual(sections, builds[0].cases)
    ours_failed = any(
        not case.counters and not case.is_peer for build in builds for case in build.cases
    )
    return int(ours_failed)


if __name__ == "__main__":
    sys.exit(main())
