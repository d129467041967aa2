# Every NAME_test.c of this list is one cmocka program.
unit_tests = [
  'decimal',
  'error_log',
  'escape',
  'filter',
  'import',
  'number',
  'output',
  'round_trip',
  'scanner',
  'suggest',
]

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: [engine, cmocka]), suite: 'unit', timeout: 300)
endforeach
