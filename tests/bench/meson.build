executable('thrift_load', 'thrift_load.c', thrift_codec_sources, dependencies: engine)
executable('mount_load', 'mount_load.c')
