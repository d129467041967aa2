executable('thrift_load', 'thrift_load.c', thrift_codec_sources, dependencies: engine)
executable('mount_load', 'mount_load.c')

rocksdb = dependency('rocksdb', required: false)
if rocksdb.found()
  executable('engine_load', 'engine_load.c', 'engine_cellfs.c', 'engine_rocksdb.c',
    dependencies: [engine, rocksdb.partial_dependency(link_args: true, links: true)])
endif
executable('cluster_calls', 'cluster_calls.c', dependencies: engine)
