project(
  'reclaim', 'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'optimization=2', 'debug=false'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
project_root = include_directories('.')

subdir('reclaim')
subdir('packaging')

public_headers = run_command('tools/public_headers.py', check: true).stdout().split()
install_headers(public_headers, preserve_path: true)

foreach folder, option : {
  'tests': 'tests', 'stress': 'stress', 'docs/examples': 'tests', 'demo': 'demo',
  'bench': 'benchmarks',
}
  if get_option(option) and fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
