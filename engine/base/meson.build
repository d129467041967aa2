engine_sources += files(
  'arena.c',
  'buffer.c',
  'error.c',
  'posix_env.c',
  'spelling.c',
)
