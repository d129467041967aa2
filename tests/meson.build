cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('unit')
subdir('model')
subdir('crash')
subdir('format')
subdir('mount')
subdir('docs')
subdir('install')
subdir('cluster')
subdir('compare')
subdir('interop')
subdir('bench')
if get_option('fuzz')
  subdir('fuzz')
endif
