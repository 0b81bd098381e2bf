#include <reclaim/policy/scan.hpp>
#include <reclaim/retire/collect.hpp>
#include <reclaim/retire/settings.hpp>
#include <reclaim/retire/stats.hpp>

#include <stress/require.hpp>
#include <stress/stepping/guarded_heap.hpp>
#include <stress/stepping/stepper.hpp>
#include <stress/uncached.hpp>

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

extern "C" const char __executable_start[], etext[];

namespace reclaim::stress {
namespace {

constexpr greg_t trap_flag = 0x100;
constexpr unsigned seconds_to_call_a_hang = 120;

// Of two pending signals the lower is delivered first, and the other as its handler returns.
const int round_signal = SIGRTMIN;
const int hold_signal = SIGRTMIN + 1;
const int release_signal = SIGRTMIN + 2;

stepping_result* result;  // Shared with every child.
scenario::parts running;
bool opens_scope;
coverage wanted;
std::uint32_t executions[1 << 22];  // By address.
std::uint64_t candidates;
volatile bool operating;
bool in_child;
pthread_t operator_thread;
pthread_t disturber;
thread_local bool disturbing;

void release_operator() { pthread_kill(operator_thread, release_signal); }

void* disturb(void*) {
  bypass_node_cache();
  {
    const defer_deleters until_collected;
    disturbing = true;
    running.disturbance();
    if (!std::exchange(disturbing, false)) ++result->locked_out;
  }
  const long freed = blocks_freed();
  require(collect(std::chrono::minutes{1}).complete, "the operation gave no answer");
  const statistics now = stats();
  require(now.unscannable_scopes == 0, "the operation's scope fell back to holding everything");
  const bool scanned = now.interrupts > 0 && now.snapshots > 0;
  result->scanned += scanned ? 1 : 0;
  result->freeing += (scanned || !opens_scope) && blocks_freed() > freed ? 1 : 0;
  release_operator();
  return nullptr;
}

// Waits to be released. A round's interrupt must see the operation's registers and not ours, so it
// is made pending again, with a signal behind it that leads back here.
void hold(int) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, round_signal);
  sigaddset(&awaited, release_signal);
  int received = 0;
  sigwait(&awaited, &received);
  if (received != round_signal) return;
  pthread_kill(operator_thread, round_signal);
  pthread_kill(operator_thread, hold_signal);
}

bool succeeded(pid_t child) {
  int status = 0;
  require(child > 0 && waitpid(child, &status, 0) == child, "cannot fork");
  return status == 0;
}

void on_trap(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (!operating) {
    registers[REG_EFL] &= ~trap_flag;
    return;
  }
  ++result->instructions;
  const auto* pc = reinterpret_cast<const char*>(registers[REG_RIP]);
  // The C library may be half way through changing what `fork` and the second thread need.
  if (pc < __executable_start || pc >= etext) return;
  const std::uintptr_t address = pc - __executable_start;
  if (executions[address]++ >= wanted.repeats || ++candidates % wanted.stride != 0) return;

  ++result->tried;
  alarm(2 * seconds_to_call_a_hang);
  if (const pid_t child = fork(); child != 0) {
    if (!succeeded(child) && result->failed++ == 0) result->first_failure = address;
    return;
  }
  alarm(seconds_to_call_a_hang);
  in_child = true;
  registers[REG_EFL] &= ~trap_flag;
  require(pthread_create(&disturber, nullptr, disturb, nullptr) == 0, "cannot start a thread");
  hold(0);
}

// Our handlers keep off the thread's stack, where copies of its registers would hide a lost root.
void install_handlers() {
  static char signal_stack[256 << 10];
  const stack_t stack{.ss_sp = signal_stack, .ss_flags = 0, .ss_size = sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  for (const int signal : {round_signal, hold_signal, release_signal, SIGTRAP})
    sigaddset(&action.sa_mask, signal);
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = hold;
  sigaction(hold_signal, &action, nullptr);
  action.sa_flags |= SA_SIGINFO;
  action.sa_sigaction = on_trap;
  sigaction(SIGTRAP, &action, nullptr);
  action.sa_handler = [](int) {};
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(release_signal, &action, nullptr);
}

// A scope or local that is deeper than any before it takes a slow path.
[[gnu::noinline]] void prepare_fast_paths() {
  struct {
    scope deepest;
    volatile char above[32 << 10];
  } frame;
  frame.above[0] = 0;
}

// Dead words that the preparation left would hold nodes too.
[[gnu::noinline]] void scrub_stack() {
  volatile std::uintptr_t area[8192];
  for (volatile std::uintptr_t& word : area) word = 0;
}

// `pushf` must not write in the red zone.
[[gnu::noinline]] void operate_under_trap_flag() {
  operating = true;
  asm volatile(
      "lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp" ::"i"(
          trap_flag)
      : "memory", "cc");
  running.operation();
  operating = false;
}

[[noreturn]] void run(const scenario& subject) {
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  operator_thread = pthread_self();
  configure({.signal = round_signal, .always_interrupt = true});
  bypass_node_cache();
  // First uses and deleters take locks that `fork` takes too, so the operation must meet none.
  const defer_deleters no_locks;
  subject.prepare().operation();
  running = subject.prepare();
  collect();
  prepare_fast_paths();
  install_handlers();
  scrub_stack();
  operate_under_trap_flag();
  if (in_child) pthread_join(disturber, nullptr);
  _exit(0);
}

}  // namespace

stepping_result step_through(const scenario& subject, const coverage& how_much) {
  static void* const shared =
      mmap(nullptr, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED, "cannot map memory");
  result = new (shared) stepping_result;
  opens_scope = subject.opens_scope;
  wanted = how_much;
  require(etext - __executable_start < std::ssize(executions), "the program is too large");
  const pid_t child = fork();
  if (child == 0) run(subject);
  require(succeeded(child), "the operation fails even undisturbed");
  return *result;
}

}  // namespace reclaim::stress

// A writer that finds a lock taken soon yields. The operation must then go on, to release it.
extern "C" int sched_yield() noexcept {
  using namespace reclaim::stress;
  if (std::exchange(disturbing, false)) release_operator();
  return static_cast<int>(syscall(SYS_sched_yield));
}
