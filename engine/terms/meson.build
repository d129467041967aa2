engine_sources += files(
  'query.c',
  'query_cache.c',
  'scan_terms.c',
  'terms.c',
  'time_bound.c',
)
