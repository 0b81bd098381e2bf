// Hands the cases to Google Benchmark, and runs each in a child process.
#include <benchmark/benchmark.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "bench/harness.hpp"

namespace bench {
namespace {

std::chrono::milliseconds case_duration{40};

struct series {
  std::function<void(trial&)> body;
  std::function<void()> prepare;
  std::vector<std::optional<counters>> unreported;  // One for each name; empty if the child failed.
};

struct place {
  std::shared_ptr<series> in;
  std::size_t index;
};

// Sorted by name, so that the contenders of a workload run back to back.
std::map<std::string, place>& cases() {
  static std::map<std::string, place> all;
  return all;
}

[[noreturn]] void run_as_child(const series& series, std::FILE* out) {
  alarm(20 + static_cast<unsigned>(case_duration.count() * series.unreported.size() / 20));
  trial trial(case_duration);
  series.body(trial);
  trial::require(trial.results().size() == series.unreported.size(), "one run for each name");
  for (std::size_t index = 0; const counters& result : trial.results()) {
    for (const auto& [name, value] : result) {
      std::fprintf(out, "%zu %s %.17g\n", index, name.c_str(), value);
    }
    ++index;
  }
  std::_Exit(std::fflush(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void run_in_child(series& series) {
  if (series.prepare) series.prepare();
  std::FILE* const file = std::tmpfile();
  trial::require(file != nullptr, "cannot create a temporary file");
  const pid_t child = fork();
  trial::require(child >= 0, "cannot fork");
  if (child == 0) run_as_child(series, file);
  waitpid(child, nullptr, 0);

  std::vector<counters> results(series.unreported.size());
  trial::require(std::fseek(file, 0, SEEK_SET) == 0, "cannot read a case's results");
  std::size_t index = 0;
  char name[64];
  double value = 0;
  while (std::fscanf(file, "%zu %63s %lf", &index, name, &value) == 3) results[index][name] = value;
  std::fclose(file);
  series.unreported.assign(results.begin(), results.end());
}

void report(benchmark::State& state, const place& place) {
  std::optional<counters>& unreported = place.in->unreported[place.index];
  if (!unreported) run_in_child(*place.in);
  const counters result = *std::exchange(unreported, std::nullopt);
  if (result.empty()) return state.SkipWithError("crashed, hung or gave a wrong answer");
  for ([[maybe_unused]] auto once : state) state.SetIterationTime(1 / result.at("ops"));
  state.counters.insert(result.begin(), result.end());
}

// Takes `--case_ms=N` out of the arguments.
void parse_duration(int& argc, char** argv) {
  constexpr std::string_view flag = "--case_ms=";
  for (int i = 1; i < argc; ++i) {
    if (!std::string_view(argv[i]).starts_with(flag)) continue;
    case_duration = std::chrono::milliseconds(std::atoi(argv[i] + flag.size()));
    trial::require(case_duration.count() > 0, "--case_ms takes a positive number");
    argv[i--] = argv[--argc];
  }
}

}  // namespace

// Not a flag, because cases are added before `main`.
bool thorough() { return std::getenv("BENCH_THOROUGH") != nullptr; }

void add_series(std::vector<std::string> names, std::function<void(trial&)> body,
                std::function<void()> prepare) {
  const auto added = std::make_shared<series>(series{std::move(body), std::move(prepare), {}});
  added->unreported.resize(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    const bool is_new = cases().emplace(std::move(names[index]), place{added, index}).second;
    trial::require(is_new, "two cases have one name");
  }
}

void add(std::string name, std::function<void(trial&)> body, std::function<void()> prepare) {
  add_series({std::move(name)}, std::move(body), std::move(prepare));
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  bench::parse_duration(argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;

  // Registering blocks for tens of milliseconds once a process has threads, which is as long as a
  // case lasts. Children inherit it, so no contender that uses the barrier pays inside a run.
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);

  benchmark::AddCustomContext("compiler", BENCH_COMPILER);
  benchmark::AddCustomContext("skipped_peers", BENCH_SKIPPED_PEERS);
  for (const auto& [name, place] : bench::cases()) {
    benchmark::RegisterBenchmark(name.c_str(), bench::report, place)
        ->Iterations(1)
        ->UseManualTime();
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
