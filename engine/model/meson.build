engine_sources += files(
  'mutation.c',
  'row.c',
  'selection.c',
)
