engine_deps += dependency('libpcre2-8')
engine_sources += files(
  'column_set.c',
  'mutation.c',
  'names.c',
  'row.c',
  'schema.c',
  'selection.c',
  'setting_list.c',
  'setting_rules.c',
  'settings.c',
)
