library_test = executable('library_test', 'library_test.c',
  include_directories: root_include,
  dependencies: [library, cmocka, dependency('threads')])
test('library', library_test, suite: ['unit', 'threads'])

if not bats.found()
  subdir_done()
endif

sanitizers = get_option('b_sanitize')
installed = {
  'BUILD': meson.project_build_root(),
  'PREFIX': get_option('prefix'),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'COMPILE': ' '.join(cc.cmd_array() + (sanitizers == 'none' ? [] : ['-fsanitize=' + sanitizers])),
}

test('install', bats,
  args: ['--tap', files('installed.bats', 'example.bats')],
  env: installed,
  depends: [cellfs, libcellfs, man_pages],
  suite: 'install',
  timeout: 300)
