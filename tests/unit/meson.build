# Every NAME_test.c of this list is one cmocka program.
unit_tests = [
  'commands',
  'decimal',
  'error_log',
  'escape',
  'filter',
  'import',
  'number',
  'output',
  'round_trip',
  'scanner',
  'session',
  'settings',
  'suggest',
  'syntax',
]

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: [engine, cmocka]), suite: 'unit', timeout: 300)
endforeach
