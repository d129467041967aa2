# Every NAME_fuzz.c is one libFuzzer target, built with the dependencies given here. NAME.dict, if there is
# one, holds words of its input.
forgery = declare_dependency(sources: 'forgery.c', dependencies: sim)
fuzz_targets = {
  'command': [engine],
  'escape': [engine],
  'filter': [engine],
  'import': [engine],
  'log': [forgery],
  'manifest': [forgery],
  'number': [engine],
  'spelling': [engine],
  'store_file': [forgery],
  'terms': [engine],
  'thrift': [engine, declare_dependency(sources: thrift_codec_sources + thrift_service_sources)],
}
if have_hbase
  fuzz_targets += {'reply': [engine]}
endif

seconds = get_option('fuzz_seconds')

foreach name, dependencies : fuzz_targets
  # A forged file is tried on a whole store, which takes a hundred times as long as parsing.
  runs = name in ['log', 'manifest', 'store_file'] ? 1500 : 25000
  effort = seconds > 0 ? ['-max_total_time=@0@'.format(seconds)] : ['-seed=1', '-runs=@0@'.format(runs)]
  dictionary = meson.current_source_dir() / name + '.dict'
  test(name,
    executable(name + '_fuzz', name + '_fuzz.c', dependencies: dependencies, link_args: '-fsanitize=fuzzer'),
    # Weighing inputs by their entropy takes longer than running them, once they reach much of the engine.
    args: effort + ['-timeout=20', '-entropic=0'] + (import('fs').exists(dictionary) ? ['-dict=' + dictionary] : []),
    suite: 'fuzz',
    timeout: seconds + 300)
endforeach
