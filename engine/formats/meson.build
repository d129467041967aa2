engine_deps += dependency('zlib')
engine_sources += files(
  'csv.c',
  'decoder.c',
  'gunzip.c',
  'json_read.c',
  'json_write.c',
  'own_escapes.c',
  'record.c',
  'tsv.c',
)
