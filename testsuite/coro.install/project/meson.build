project('example', 'c', 'cpp', default_options: ['cpp_std=c++20'])

add_project_link_arguments(run_command('sframe-coro', 'flags', check: true).stdout().strip(), language: ['c', 'cpp'])

probe = static_library('probe', 'probe.c', dependencies: dependency('sframe-coro'))
shared_library('relay', 'library.cpp')
executable('across', 'across.cpp', link_with: probe)
