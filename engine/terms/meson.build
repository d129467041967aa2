engine_sources += files(
  'row_matcher.c',
  'scan_terms.c',
  'selected_keys.c',
  'terms.c',
  'time_bound.c',
)
