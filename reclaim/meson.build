sources = files(
  'containers/sequence/contention.cpp',
  'containers/sequence/turnstile.cpp',
  'containers/sequence/sleepers.cpp',
  'containers/striped_counter.cpp',
  'handshake/binding.cpp',
  'handshake/fiber_stack.cpp',
  'handshake/handshake.cpp',
  'handshake/hold.cpp',
  'handshake/interrupts.cpp',
  'handshake/mutator.cpp',
  'handshake/parked.cpp',
  'handshake/participant.cpp',
  'handshake/posted_work.cpp',
  'handshake/round.cpp',
  'handshake/safepoint.cpp',
  'handshake/sampling.cpp',
  'handshake/scope.cpp',
  'handshake/stance.cpp',
  'handshake/stop_the_world.cpp',
  'handshake/thread_record.cpp',
  'os/barrier.cpp',
  'os/failure.cpp',
  'policy/rcu.cpp',
  'retire/background_collector.cpp',
  'retire/checks.cpp',
  'retire/collect.cpp',
  'retire/decide.cpp',
  'retire/lane.cpp',
  'retire/node_cache.cpp',
  'retire/owned_nodes.cpp',
  'retire/pin_row.cpp',
  'retire/pin_slots.cpp',
  'retire/retirer.cpp',
  'retire/settings.cpp',
  'retire/stats.cpp',
  'retire/step.cpp',
  'retire/why_held.cpp',
  'roots/root_set.cpp',
)

# These run in a signal handler or read whole stacks, which no sanitizer may see.
uninstrumented_sources = files(
  'handshake/answer.cpp',
  'handshake/fiber_directory.cpp',
  'handshake/word_buffer.cpp',
  'os/sanitizers.cpp',
)

system_dependencies = [dependency('threads')]
public_args = get_option('checked') ? ['-DRECLAIM_CHECKED'] : []
subdir('os')
subdir('roots/stack_map')

library_options = {
  # g++ warns that ThreadSanitizer ignores fences; os/sanitizers.hpp tells it what they order.
  'cpp_args': public_args + ['-DRECLAIM_BUILDING'] + cpp.get_supported_arguments('-Wno-tsan'),
  'gnu_symbol_visibility': 'inlineshidden',
  'include_directories': project_root,
  'implicit_include_directories': false,
  'dependencies': system_dependencies,
}

# Always optimised: for an inline function left out of line, the linker may pick an instrumented
# file's copy. stress/sanitizers/check_handler.py looks for any that remain.
uninstrumented = static_library(
  'uninstrumented', uninstrumented_sources,
  override_options: ['b_sanitize=none', 'optimization=2'],
  kwargs: library_options,
)

exports = meson.project_source_root() / 'packaging' / 'exports.map'
# Bound at load: a lazy call from a signal handler needs more stack than a small fiber has.
elf_link_args = ['-Wl,--version-script=' + exports, '-Wl,-z,now']
reclaim_library = library(
  'reclaim', sources,
  objects: uninstrumented.extract_all_objects(recursive: false),
  link_args: host_machine.system() == 'windows' ? [] : elf_link_args,
  version: meson.project_version(),
  soversion: '0.2',  # Inline fast paths know the records' layout, so each minor version has its own.
  install: true,
  kwargs: library_options,
)

reclaim_dep = declare_dependency(
  compile_args: public_args,
  include_directories: project_root,
  link_with: reclaim_library,
  dependencies: system_dependencies,
)
meson.override_dependency('reclaim', reclaim_dep)
