# Every NAME.bats of this list is one test, run against the program just built.
mount_tests = [
  'control',
  'query',
  'shell',
]

bats = find_program('bats', required: get_option('tests'))
if bats.found()
  foreach name : mount_tests
    test(name, bats,
      args: ['--tap', files(name + '.bats')],
      env: {'CELLFS': cellfs.full_path()},
      depends: cellfs,
      suite: 'mount',
      timeout: 600)
  endforeach
endif
