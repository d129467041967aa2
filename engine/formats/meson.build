engine_deps += dependency('zlib')
engine_sources += files(
  'csv.c',
  'decoder.c',
  'gunzip.c',
  'json.c',
  'own_escapes.c',
  'tsv.c',
)
