sim = declare_dependency(
  link_with: static_library('sim', 'sim.c', 'sim_file.c', dependencies: engine),
  dependencies: engine)
scripts = declare_dependency(
  link_with: static_library('scripts', 'entrances.c', 'player.c', 'script.c', 'state.c', 'steps.c',
    dependencies: [model, sim]),
  dependencies: [model, sim, cmocka])

faults = declare_dependency(
  sources: 'fault.c',
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=pthread_create')

test('failure', executable('failure_test', 'failure_test.c', dependencies: [scripts, faults]),
  suite: 'crash', timeout: 600)

# These objects take the place of their namesakes in the engine.
each_sync = find_program('each-sync.sh')
droppable_syncs = static_library('droppable_syncs',
  generator(each_sync, arguments: ['rewrite', '@INPUT@'], output: '@PLAINNAME@', capture: true).process(
    run_command(each_sync, 'files', check: true).stdout().strip().split('\n')),
  dependencies: engine)

droppable_tests = []
foreach name : ['power', 'threads']
  program = executable(name + '_test', name + '_test.c', dependencies: scripts)
  test(name, program, suite: 'crash', timeout: 600)
  droppable_tests += executable('droppable_' + name,
    objects: program.extract_all_objects(recursive: false), link_whole: droppable_syncs, dependencies: scripts)
endforeach
repair_test = executable('repair_test', 'repair_test.c', dependencies: [sim, faults, cmocka])
test('repair', repair_test, suite: 'crash', timeout: 600)
droppable_tests += executable('droppable_repair', 'repair_test.c',
  link_whole: droppable_syncs, dependencies: [sim, faults, cmocka])
test('each_sync', each_sync, args: ['test', droppable_tests], suite: 'crash', timeout: 600)
