engine_sources += files(
  'header.c',
  'lines.c',
  'output.c',
)
