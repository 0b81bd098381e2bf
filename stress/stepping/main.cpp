#include <stress/options.hpp>
#include <stress/require.hpp>
#include <stress/stepping/scenarios.hpp>

#include <cinttypes>
#include <limits>

namespace reclaim::stress {
namespace {

stepping_result step_and_report(const scenario& subject, const coverage& wanted) {
  const stepping_result found = step_through(subject, wanted);
  std::printf("%-32s %6ld instructions %6ld tried %6ld scanned %6ld freeing %6ld locked out",
              subject.name, found.instructions, found.tried, found.scanned, found.freeing,
              found.locked_out);
  if (found.failed != 0)
    std::printf("  %ld failed, first at %#" PRIxPTR, found.failed, found.first_failure);
  std::puts("");
  std::fflush(stdout);
  return found;
}

}  // namespace
}  // namespace reclaim::stress

int main(int argc, char** argv) {
  using namespace reclaim::stress;
  options given{argc, argv, "stepping [--repeats=N] [--stride=1] [--only=PART_OF_A_NAME]"};
  const coverage wanted{given.number("--repeats=", std::numeric_limits<std::uint64_t>::max()),
                        given.number("--stride=", 1)};
  const std::string_view only = given.text("--only=");
  given.finish();
  if (wanted.stride == 0) given.refuse();

  bool any = false;
  for (const scenario& each : safe_scenarios()) {
    if (std::string_view{each.name}.find(only) == only.npos) continue;
    const stepping_result found = step_and_report(each, wanted);
    require(found.failed == 0, "an operation did not survive a snapshot");
    require(found.scanned > 0 || !each.opens_scope, "no snapshot was taken, so nothing was tested");
    require(found.scanned == 0 || each.opens_scope, "a thread outside every scope was interrupted");
    // A sample can miss the few instructions at which an operation does not hold its only node.
    require(found.freeing > 0 || wanted.stride > 1, "nothing was freed behind a snapshot");
    any = true;
  }
  if (!any) given.refuse();
  std::puts("and one that must fail:");
  require(step_and_report(hidden_root, {.repeats = 1, .stride = 1}).failed > 0,
          "the oracle missed a hidden root");
}
