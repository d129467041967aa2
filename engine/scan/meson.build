engine_sources += files(
  'pipeline.c',
  'scanner.c',
  'scanner_count.c',
)
