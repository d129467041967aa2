engine_sources += files(
  'open.c',
  'options.c',
)
