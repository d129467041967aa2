engine_deps += dependency('libpcre2-8')
engine_sources += files(
  'build.c',
  'calls.c',
  'comparison.c',
  'evaluator.c',
  'parse.c',
  'pattern.c',
  'plan_cells.c',
  'plan_keys.c',
  'steps.c',
  'tree.c',
  'where.c',
)
