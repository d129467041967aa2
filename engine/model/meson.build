engine_deps += dependency('libpcre2-8')
engine_sources += files(
  'mutation.c',
  'names.c',
  'row.c',
  'schema.c',
  'selection.c',
  'setting_rules.c',
  'settings.c',
)
