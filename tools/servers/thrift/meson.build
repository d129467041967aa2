# The fuzzer and the load generator build on these too.
thrift_codec_sources = files('decode.c', 'message.c', 'wire_read.c', 'wire_write.c')
thrift_service_sources = server_common_sources + files(
  'gets.c',
  'methods.c',
  'mutations.c',
  'request.c',
  'scans.c',
  'service.c',
  'tables.c',
)
tool_sources += thrift_codec_sources + thrift_service_sources + files('server.c')
