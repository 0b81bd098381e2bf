"""Sets each contender beside its best rival."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reporting.results import Case, same_placement

LARGE_INPUT_BYTES = 8 << 20  # Below this, memory is mostly thread stacks and allocator arenas.

Workload = dict[str, Case]  # By contender.


def natural_order(text: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def best_runs(runs: list[Case]) -> Workload:
    """Each contender's fastest run, if possible from the placement that most of them have seen.

    Of two that are equally complete it takes the nearer, where contention costs the peers less.
    """
    placements = ([run for run in runs if same_placement(anchor, run)] for anchor in runs)
    common = max(
        placements,
        key=lambda seen: (
            len({run.contender for run in seen}),
            len({run.name for run in seen}),
            -min((ping for run in seen for ping in run.pings), default=0),
        ),
    )
    return {run.contender: run for run in sorted(runs, key=lambda run: (run in common, run.ops))}


def workloads(cases: Iterable[Case], group: str) -> dict[str, Workload]:
    """The workloads of a group, each contender under the allocator that suits it better."""
    found: dict[str, list[Case]] = {}
    for case in cases:
        if case.group == group and case.counters:
            found.setdefault(case.workload, []).append(case)
    return {name: best_runs(found[name]) for name in sorted(found, key=natural_order)}


@dataclass
class Match:
    """Speed is ours over theirs. The costs are worse the higher they are, and None if unknown."""

    ours: Case
    rival: Case
    settled: bool = True  # False if the cores moved, in which case the ratios say little.

    @property
    def speed(self) -> float:
        return self.ours.ops / self.rival.ops

    @property
    def memory(self) -> float | None:
        peak = max(case.counters.get("memory", 0) for case in (self.ours, self.rival))
        return quotient(self.ours, self.rival, "memory") if peak >= LARGE_INPUT_BYTES else None

    @property
    def latency(self) -> float | None:
        return quotient(self.ours, self.rival, "p999")

    @property
    def unfairness(self) -> float | None:
        # A starved thread has a share of zero, which must count against its side, not vanish.
        return quotient(self.rival, self.ours, "share", floor=0.01)


def quotient(above: Case, below: Case, counter: str, floor: float = 1) -> float | None:
    if counter not in above.counters or counter not in below.counters:
        return None
    return max(above.counters[counter], floor) / max(below.counters[counter], floor)


def matches(
    group: dict[str, Workload],
    ours: str = "reclaim",
    is_rival: Callable[[Case], bool] = lambda case: case.is_peer,
) -> list[Match]:
    found = []
    for workload in group.values():
        rivals = [case for case in workload.values() if is_rival(case)]
        if ours in workload and rivals:
            best = max(rivals, key=lambda case: case.ops)
            found.append(Match(workload[ours], best, same_placement(workload[ours], *rivals)))
    return found


def settled(found: Iterable[Match]) -> list[Match]:
    return [match for match in found if match.settled]
