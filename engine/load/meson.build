engine_sources += files(
  'combiner.c',
  'loader.c',
  'packed_row.c',
  'sorter.c',
  'sync.c',
)
