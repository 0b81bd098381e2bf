scenarios = files('scenarios.cpp')
stepper = static_library(
  'stepper', 'guarded_heap.cpp', 'main.cpp', 'stepper.cpp',
  dependencies: reclaim_dep.partial_dependency(compile_args: true, includes: true),
)

programs = {}
foreach level : ['0', '2']
  programs += {'O' + level: executable(
    'stepping_O' + level, scenarios,
    link_whole: stepper,
    dependencies: reclaim_dep,
    override_options: ['optimization=' + level],
  )}
endforeach

# Addresses escape here, yet no dead copies are left about: clang then moves a brief local into a
# coroutine's frame if it can, and nothing else holds its node.
programs += {'no_inline': executable(
  'stepping_no_inline', scenarios,
  cpp_args: '-fno-inline',
  link_whole: stepper,
  dependencies: reclaim_dep,
  override_options: ['optimization=2'],
)}

# With the library's own sources, so that the optimiser sees through every call of ours. The
# library's instructions are then stepped too.
programs += {'O3_lto': executable(
  'stepping_O3_lto', scenarios, sources, uninstrumented_sources,
  link_whole: stepper,
  cpp_args: library_options['cpp_args'] + ['-flto'],
  link_args: ['-O3'] + (cpp.get_id() == 'clang' ? ['-flto', '-fuse-ld=lld'] : ['-flto=auto']),
  include_directories: project_root,
  dependencies: system_dependencies,
  override_options: ['optimization=3'],
)}

if cpp.has_header('xenium/policy.hpp')
  programs += {'xenium': executable(
    'stepping_xenium', 'xenium_scenarios.cpp',
    link_whole: stepper,
    dependencies: reclaim_dep,
  )}
endif

# Unoptimised code is ten times as long and hides nothing, so the short pass samples it.
short_pass = {'O0': ['--repeats=1', '--stride=16'], 'no_inline': ['--only=coroutine']}
foreach name, program : programs
  test('stepping_' + name, program, args: short_pass.get(name, []),
       suite: ['stress', 'stepping'], timeout: 600, is_parallel: false)
endforeach
