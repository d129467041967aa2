sample = declare_dependency(
  link_with: static_library('sample', 'image.c', 'reading.c', 'sample.c', dependencies: [engine, cmocka]),
  dependencies: [engine, cmocka])

test('damage', executable('damage_test', 'damage_test.c', dependencies: sample), suite: 'format', timeout: 1800)
test('forged', executable('forged_test', 'forged_test.c', dependencies: sample), suite: 'format')
executable('make_golden', 'make_golden.c', dependencies: sample)
test('golden',
  executable('golden_test', 'golden_test.c',
    c_args: '-DGOLDEN_DIRECTORY="@0@"'.format(meson.current_source_dir() / 'golden'),
    dependencies: sample),
  suite: 'format')
