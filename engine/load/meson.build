engine_sources += files(
  'background.c',
  'combiner.c',
  'loader.c',
  'packed_row.c',
  'sorter.c',
  'sync.c',
)
