# Every test_NAME.py of this list is one test, run against the program just built.
interop_tests = ['happybase', 'thrift_methods', 'thrift_limits']
if microhttpd.found()
  interop_tests += ['access', 'page']
endif

foreach name : interop_tests
  test(name, find_program('run.sh'),
    args: 'test_@0@.py'.format(name),
    env: {'CELLFS': cellfs.full_path()},
    depends: cellfs,
    suite: ['interop', 'threads'],
    timeout: 600)
endforeach
