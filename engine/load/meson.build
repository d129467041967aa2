engine_sources += files(
  'combiner.c',
  'early_writer.c',
  'loader.c',
  'packed_row.c',
  'sorter.c',
  'sync.c',
)
