"""The report's tables, in Markdown that also lines up in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from reporting.ratios import Match, Workload, matches, settled, workloads
from reporting.results import Case, Results

GOALS = {"hash_map": 2.0, "ordered_map": 3.0, "queue": 2.0, "stack": 2.0, "cell": 1.1}
INTERFACES = ("hazard_pointer", "rcu", "xenium")
POLICY_GROUPS = ("field", "long_read", "stalled_reader")
LEAST_SPEED = 0.95
MOST_COST = 1.5

STRUCTURES = ("harris_list", "michael_list", "hash_table", "skip_list", "tree")
POLICY_PAIRS = (  # Title, ours, rivals, goal.
    ("scan / epoch", "reclaim", ("reclaim_epoch",), 0.95),
    ("scan / hazard", "reclaim", ("reclaim_hazard",), 1.0),
    ("scan / fenced hazard pointers", "reclaim", ("libcds_hp", "xenium_hp"), 2.0),
    ("scan / no reclamation", "reclaim", ("limit_leak",), None),
    ("always_interrupt / scan", "reclaim_interrupt", ("reclaim",), None),
    (
        "epoch / best RCU or epochs",
        "reclaim_epoch",
        ("folly_rcu", "liburcu_memb", "liburcu_qsbr", "xenium_epoch"),
        1.0,
    ),
    (
        "hazard / best hazard pointers",
        "reclaim_hazard",
        ("folly_hazptr", "libcds_hp", "xenium_hp"),
        1.0,
    ),
)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    if not body:
        return ""
    columns = [column for column in zip(header, *body) if any(column[1:])]
    widths = [max(3, *map(len, column)) for column in columns]
    lines = [[cell.ljust(width) for cell, width in zip(row, widths)] for row in zip(*columns)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def folded(title: str, text: str) -> str:
    return text and f"<details><summary>{title}</summary>\n\n{text}\n</details>\n"


def paragraphs(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))


def scaled(value: float, step: int, units: Sequence[str]) -> str:
    for unit in units[:-1]:
        if abs(value) < 999.5:
            return f"{value:.3g}{unit}"
        value /= step
    return f"{value:.3g}{units[-1]}"


def figure(counter: str, value: float | None) -> str:
    if value is None:
        return ""
    if counter in ("memory", "garbage"):
        return scaled(value, 1024, (" B", " KiB", " MiB", " GiB"))
    if counter in ("p999", "time", "stop", "held"):
        return scaled(value, 1000, (" ns", " µs", " ms", " s"))
    return scaled(value, 1000, ("", "k", "M", "G"))


def counter(case: Case | None, name: str) -> str:
    return figure(name, case.counters.get(name)) if case else ""


def ratio(value: float | None, missed: bool = False) -> str:
    return "" if value is None else f"**{value:.2f}**" if missed else f"{value:.2f}"


def costs(match: Match) -> tuple[float | None, ...]:
    return match.memory, match.latency, match.unfairness


def mean_speed(found: Sequence[Match]) -> float | None:
    return geometric_mean(match.speed for match in found) if found else None


def worst_speed(found: Sequence[Match]) -> str:
    worst = min(found, key=lambda match: match.speed)
    return f"{worst.speed:.2f} {worst.ours.workload}"


def cost_summary(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    over = sum(value > MOST_COST for value in known)
    return f"{geometric_mean(known):.2f} ({over} over)" if known else ""


def summary_row(name: str, goal: float | None, cases: list[Case], groups: list[str]) -> list[str]:
    on_malloc = [case for case in cases if case.is_peer or case.allocator == "malloc"]
    measured = [match for group in groups for match in matches(workloads(cases, group))]
    found = settled(measured)
    plain = settled(match for group in groups for match in matches(workloads(on_malloc, group)))
    mean = mean_speed(found)
    if mean is None:
        return []
    return [
        name,
        ratio(goal),
        ratio(mean, mean < (goal or 0)),
        ratio(mean_speed(plain)),
        f"{sum(match.speed < LEAST_SPEED for match in found)} of {len(found)}",
        worst_speed(found),
        *map(cost_summary, zip(*map(costs, found))),
        str(len(measured) - len(found) or ""),
    ]


def summary(cases: list[Case]) -> str:
    rows = [summary_row(group, goal, cases, [group]) for group, goal in GOALS.items()]
    rows.append(summary_row("all containers", 2.0, cases, list(GOALS)))
    rows += [summary_row(group, 1.0, cases, [group]) for group in INTERFACES]
    return table(
        [
            "",
            "goal",
            "speed",
            "on malloc",
            f"under {LEAST_SPEED}",
            "worst",
            "memory",
            "p99.9",
            "unfairness",
            "left out",
        ],
        filter(None, rows),
    )


def against_limit(cases: list[Case]) -> str:
    """How near hash_map comes to a map that has no synchronisation at all."""
    limit = "limit_unsynchronised"
    group = {name: each for name, each in workloads(cases, "hash_map").items() if limit in each}
    means = [mean_speed(settled(matches(group, ours))) for ours in ("reclaim", limit)]
    return table(
        ["workloads with at most one writer", "hash_map", "an unsynchronised flat map"],
        [[str(len(group)), *map(ratio, means)]] if group else [],
    )


def contenders(group: dict[str, Workload]) -> list[str]:
    names = {name for workload in group.values() for name in workload}
    return sorted(names, key=lambda name: (not name.startswith("reclaim"), name))


def against_peers(group: dict[str, Workload]) -> str:
    """A row for each workload. Variants and limits are also given as ratios to the best peer."""
    others = [name for name in contenders(group) if name.startswith(("reclaim_", "limit"))]
    rows = []
    for match in matches(group):
        workload = group[match.ours.workload]
        rows.append(
            [
                match.ours.workload + ("" if match.settled else " †"),
                counter(match.ours, "ops"),
                match.rival.contender,
                counter(match.rival, "ops"),
                ratio(match.speed, match.speed < LEAST_SPEED),
                *(ratio(cost, (cost or 0) > MOST_COST) for cost in costs(match)),
                counter(match.ours, "garbage"),
                figure("time", min(match.ours.pings, default=None)),
                *(
                    ratio(Match(workload[name], match.rival).speed) if name in workload else ""
                    for name in others
                ),
            ]
        )
    return table(
        [
            "workload",
            "ops/s",
            "best peer",
            "its ops/s",
            "speed",
            "memory",
            "p99.9",
            "unfairness",
            "garbage",
            "cores",
            *(name.removeprefix("reclaim_") for name in others),
        ],
        rows,
    )


def listing(group: dict[str, Workload]) -> str:
    """Every case with its own counters, for workloads that have no one ratio."""
    cases = [
        workload[name]
        for workload in group.values()
        for name in contenders(group)
        if name in workload
    ]
    names = sorted(
        {name for case in cases for name in case.counters if "@" not in name}
        - {"ops", "memory", "ping_before", "ping_after"}
    )
    return table(
        ["workload", "contender", "ops/s", "time", *names],
        (
            [
                case.workload,
                case.contender,
                counter(case, "ops"),
                figure("time", 1e9 / case.ops),
                *(counter(case, name) for name in names),
            ]
            for case in cases
        ),
    )


def details(cases: list[Case], name: str) -> str:
    group = workloads(cases, name)
    compared = {match.ours.workload for match in matches(group)}
    rest = {key: workload for key, workload in group.items() if key not in compared}
    return folded(name, paragraphs([against_peers(group), listing(rest)]))


def policy_ratios(cases: list[Case]) -> str:
    field = workloads(cases, "field")
    rows = []
    for title, ours, rivals, goal in POLICY_PAIRS:
        found = settled(matches(field, ours, lambda case: case.contender in rivals))
        parts = [[m for m in found if m.ours.workload.startswith(name)] for name in STRUCTURES]
        means = map(mean_speed, [*parts, found])
        if found:
            rows.append(
                [
                    title,
                    ratio(goal),
                    *(ratio(mean, (mean or 0) < (goal or 0)) for mean in means),
                    worst_speed(found),
                ]
            )
    return table(["", "goal", *STRUCTURES, "all", "worst"], rows)


def policy_grid(cases: list[Case], name: str) -> str:
    field = workloads(cases, "field")
    shown = [each for each in contenders(field) if name == "ops" or each.startswith("reclaim")]
    return table(
        ["workload", *shown],
        (
            [key, *(counter(workload.get(each), name) for each in shown)]
            for key, workload in field.items()
        ),
    )


def other_builds(builds: Sequence[Results]) -> str:
    groups = [*GOALS, *INTERFACES]
    return table(
        ["build", *groups],
        (
            [
                build.context["build"],
                *(
                    ratio(mean_speed(settled(matches(workloads(build.cases, name)))))
                    for name in groups
                ),
            ]
            for build in builds
            if build.cases
        ),
    )


def sections(builds: Sequence[Results]) -> dict[str, str]:
    """The text between each pair of markers in the manual. The first build is the headline."""
    cases = builds[0].cases
    remaining = sorted({case.group for case in cases} - {*GOALS, *INTERFACES, *POLICY_GROUPS})
    grids = {"ops": "Operations a second", "garbage": "Peak garbage", "p999": "p99.9 latency"}
    failed = [[case.name] for build in builds for case in build.cases if not case.counters]
    return {
        "machine": table(["setting", "value"], map(list, builds[0].context.items())),
        "containers": paragraphs(details(cases, name) for name in GOALS),
        "interfaces": paragraphs(details(cases, name) for name in INTERFACES),
        "mechanisms": paragraphs(
            folded(name, listing(workloads(cases, name))) for name in remaining
        ),
        "policy grids": paragraphs(
            folded(title, policy_grid(cases, name)) for name, title in grids.items()
        ),
        "stalled reader": listing(workloads(cases, "stalled_reader")),
        "long reads": listing(workloads(cases, "long_read")),
        "limit": against_limit(cases),
        "policies": policy_ratios(cases),
        "summary": paragraphs(
            [
                summary(cases),
                other_builds(builds) if builds[1:] else "",
                table(["crashed, hung or gave a wrong answer"], failed),
            ]
        ),
    }
