sim = declare_dependency(
  link_with: static_library('sim', 'sim.c', 'sim_file.c', dependencies: engine),
  dependencies: engine)
scripts = declare_dependency(
  link_whole: static_library('scripts', 'entrances.c', 'fault.c', 'player.c', 'script.c', 'state.c', 'steps.c',
    dependencies: [model, sim]),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=pthread_create',
  dependencies: [model, sim, cmocka])

names = ['power', 'repair', 'threads', 'failure']
programs = {}
foreach name : names
  programs += {name: executable(name + '_test', name + '_test.c', dependencies: scripts)}
  test(name, programs[name], suite: 'crash', timeout: 600)
endforeach

# A sanitizer has nothing to add to the rest.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# These objects take the place of their namesakes in the engine.
each_sync = find_program('each-sync.sh')
droppable_syncs = static_library('droppable_syncs',
  generator(each_sync, arguments: ['rewrite', '@INPUT@'], output: '@PLAINNAME@', capture: true).process(
    run_command(each_sync, 'files', check: true).stdout().strip().split('\n')),
  dependencies: engine)

droppable_tests = []
foreach name : names
  droppable_tests += executable('droppable_' + name,
    objects: programs[name].extract_all_objects(recursive: false),
    link_whole: droppable_syncs,
    dependencies: scripts)
endforeach
test('each_sync', each_sync, args: ['test', droppable_tests], suite: 'crash', timeout: 600)
