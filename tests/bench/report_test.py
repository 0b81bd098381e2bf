"""The report compares what it says it compares."""

import sys
import unittest
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from reporting import ratios, results, tables  # noqa: E402


def case(name: str, allocator: str = "malloc", **counters: float) -> results.Case:
    workload, contender = name.split("/")
    return results.Case("queue", workload, contender, allocator, counters)


def only_match(*cases: results.Case) -> ratios.Match:
    (match,) = ratios.matches(ratios.workloads(cases, "queue"))
    return match


class Report(unittest.TestCase):
    def test_rival_is_the_best_peer_on_its_better_allocator(self) -> None:
        match = only_match(
            case("w/reclaim", ops=12, p999=30, share=0.5),
            case("w/reclaim_epoch", ops=99),
            case("w/limit_ring", ops=99),
            case("w/folly", ops=5),
            case("w/tbb", ops=4),
            case("w/tbb", "mimalloc", ops=6, p999=10, share=1),
        )
        self.assertEqual((match.speed, match.latency, match.unfairness), (2, 3, 2))

    def test_runs_on_nearer_cores_are_not_set_against_others(self) -> None:
        lucky = case("w/reclaim", "mimalloc", ops=30, ping_before=50)
        peer = case("w/tbb", ops=5, ping_before=350)
        self.assertFalse(only_match(lucky, peer).settled)
        match = only_match(lucky, peer, case("w/reclaim", ops=10, ping_before=380))
        self.assertEqual((match.speed, match.settled), (2, True))

    def test_summary_has_the_geometric_mean_and_the_worst(self) -> None:
        speeds = {"a/reclaim": 8, "a/tbb": 1, "b/reclaim": 1, "b/tbb": 2}
        cases = [case(name, ops=ops) for name, ops in speeds.items()]
        row = tables.summary_row("queue", 3, cases, ["queue"])
        self.assertEqual(row[2:6], ["**2.00**", "2.00", "1 of 2", "0.50 b"])

    def test_repetitions_give_the_median_unless_one_failed(self) -> None:
        name: dict[str, Any] = {"run_name": "queue/w/tbb/iterations:1/manual_time"}
        runs = [name | {"ops": ops} for ops in (1, 9, 2)]
        self.assertEqual(results.parse(runs, "malloc"), [case("w/tbb", ops=2)])
        failed = name | {"error_occurred": True}
        self.assertEqual(results.parse([*runs, failed], "malloc"), [case("w/tbb")])

    def test_repetitions_on_nearer_cores_have_a_median_of_their_own(self) -> None:
        name: dict[str, Any] = {"run_name": "queue/w/tbb/iterations:1/manual_time"}
        samples = ((1, 350), (20, 80), (3, 370))
        runs = [name | {"ops": ops, "ping_after": ping} for ops, ping in samples]
        self.assertEqual([each.ops for each in results.parse(runs, "malloc")], [2, 20])

    def test_the_nearer_of_two_complete_placements_counts(self) -> None:
        far = [case("w/reclaim", ops=9, ping_after=350), case("w/tbb", ops=1, ping_after=350)]
        near = [case("w/reclaim", ops=8, ping_after=80), case("w/tbb", ops=4, ping_after=80)]
        self.assertEqual(only_match(*far, *near).speed, 2)


if __name__ == "__main__":
    unittest.main()
