engine_sources += files(
  'access.c',
  'changes.c',
  'store.c',
)
