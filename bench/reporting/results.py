"""Runs the benchmark programs of a Meson build and keeps their results as JSON."""

from __future__ import annotations

import ctypes.util
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

# What Google Benchmark puts in a result besides the counters.
BOOKKEEPING = {
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "real_time",
    "cpu_time",
}
PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}


@dataclass
class Case:
    group: str
    workload: str
    contender: str
    allocator: str
    counters: dict[str, float]  # Empty if the case failed.

    @property
    def ops(self) -> float:
        return self.counters["ops"]

    @property
    def name(self) -> str:
        return f"{self.group}/{self.workload}/{self.contender} ({self.allocator})"

    @property
    def is_peer(self) -> bool:
        return not self.contender.startswith(("reclaim", "limit"))

    @property
    def pings(self) -> list[float]:
        return [value for name, value in self.counters.items() if name.startswith("ping_")]


def same_placement(*cases: Case) -> bool:
    """Whether the cores were about equally far apart throughout all these runs."""
    pings = [ping for case in cases for ping in case.pings]
    return not pings or max(pings) < 2 * min(pings)


@dataclass
class Effort:
    case_ms: int
    repetitions: int
    thorough: bool


@dataclass
class Results:
    context: dict[str, str] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)

    @staticmethod
    def load(path: Path) -> Results:
        stored = json.loads(path.read_text())
        return Results(stored["context"], [Case(**case) for case in stored["cases"]])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    def update(self, newer: Results) -> None:
        self.context |= newer.context
        replaced = {case.name for case in newer.cases}
        self.cases = [case for case in self.cases if case.name not in replaced] + newer.cases


def allocators() -> dict[str, str]:
    """Each allocator's name, and the library to preload for it."""
    mimalloc = ctypes.util.find_library("mimalloc")
    return {"malloc": ""} | ({"mimalloc": mimalloc} if mimalloc else {})


def introspect(build: Path, subject: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{subject}.json").read_text())


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.machine())


def describe(build: Path, context: dict[str, Any], effort: Effort) -> dict[str, str]:
    options = {option["name"]: option["value"] for option in introspect(build, "buildoptions")}
    caches = (
        f"L{cache['level']} {cache['size'] >> 10} KiB"
        for cache in context["caches"]
        if cache["type"] != "Instruction"
    )
    skipped = context["skipped_peers"].split() + ([] if len(allocators()) > 1 else ["mimalloc"])
    return {
        "processor": f"{processor()}, {context['num_cpus']} cores at {context['mhz_per_cpu']} MHz",
        "caches": ", ".join(caches),
        "system": f"{platform.system()} {platform.release()}, {' '.join(platform.libc_ver())}",
        "build": f"{context['compiler']}, -O{options['optimization']}, "
        f"default_library={options['default_library']}",
        "a case": f"{effort.case_ms} ms, "
        + (f"median of {effort.repetitions}" if effort.repetitions > 1 else "run once"),
        "skipped": ", ".join(skipped) or "nothing",
    }


def counters_of(run: dict[str, Any]) -> dict[str, float]:
    if run.get("error_occurred"):
        return {}
    counters = {
        name: float(value)
        for name, value in run.items()
        if isinstance(value, (int, float)) and name not in BOOKKEEPING
    }
    if "ops" not in counters:
        counters["ops"] = PER_SECOND[run["time_unit"]] / run["real_time"]
    return counters


def median_of(samples: list[Case]) -> Case:
    counters = {
        key: median(sample.counters[key] for sample in samples)
        for key in samples[0].counters
        if all(key in sample.counters for sample in samples)
    }
    return replace(samples[0], counters=counters)


def parse(runs: list[dict[str, Any]], allocator: str) -> list[Case]:
    """A case for each name and placement of the cores, the median of its repetitions."""
    placements: dict[str, list[list[Case]]] = {}
    for run in runs:
        name = run["run_name"].removesuffix("/iterations:1/manual_time")
        group, *workload, contender = name.split("/")
        sample = Case(group, "/".join(workload), contender, allocator, counters_of(run))
        seen = placements.setdefault(name, [])
        alike = next((samples for samples in seen if same_placement(sample, *samples)), None)
        if alike is None:
            seen.append([sample])
        else:
            alike.append(sample)
    return [median_of(samples) for seen in placements.values() for samples in seen]


def run_program(program: Path, pattern: str, preload: str, effort: Effort) -> dict[str, Any]:
    """Google Benchmark's JSON, or nothing if no case matches."""
    environment = os.environ | {"LD_PRELOAD": preload}
    if effort.thorough:
        environment["BENCH_THOROUGH"] = "1"
    with tempfile.NamedTemporaryFile("r") as output:
        finished = subprocess.run(
            [
                program,
                f"--benchmark_filter={pattern}",
                f"--case_ms={effort.case_ms}",
                f"--benchmark_out={output.name}",
            ],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if finished.returncode != 0:
            sys.exit(f"{program} failed:\n{finished.stderr}")
        report: dict[str, Any] = json.loads(output.read() or "{}")
        return report


def run(build: Path, pattern: str, effort: Effort, only_allocator: str | None) -> Results:
    results = Results()
    for benchmark in introspect(build, "benchmarks"):
        program = Path(benchmark["cmd"][0])
        if not program.exists():
            print(f"{program.name}: not built", file=sys.stderr)
            continue
        for allocator, preload in allocators().items():
            if only_allocator not in (None, allocator):
                continue
            began = time.monotonic()
            # Whole passes are repeated, so that a noisy second spoils only one sample of a case.
            reports = [
                run_program(program, pattern, preload, effort) for _ in range(effort.repetitions)
            ]
            if not reports[0]:
                continue
            cases = parse([run for report in reports for run in report["benchmarks"]], allocator)
            results.update(Results(describe(build, reports[0]["context"], effort), cases))
            print(
                f"{program.name}, {allocator}: {len(cases)} cases in "
                f"{time.monotonic() - began:.0f} s",
                file=sys.stderr,
            )
    return results
