engine_sources += files(
  'arena.c',
  'budget.c',
  'buffer.c',
  'error.c',
  'error_log.c',
  'escape.c',
  'number.c',
  'pages.c',
  'posix_env.c',
  'spelling.c',
  'suggest.c',
  'temporary.c',
)
