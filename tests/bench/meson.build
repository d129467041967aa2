executable('thrift_load', 'thrift_load.c', thrift_codec_sources, dependencies: engine)
