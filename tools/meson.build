# Each subcommand and entrance adds its own sources and libraries to these lists.
tool_sources = files(
  'backup.c',
  'check.c',
  'cli.c',
  'copy.c',
  'daemon/daemon.c',
  'daemon/mount_point.c',
  'daemon/options.c',
  'daemon/process.c',
  'dump.c',
  'escape.c',
  'export.c',
  'gzip_writer.c',
  'import.c',
  'main.c',
  'mount.c',
  'transfer.c',
  'unmount.c',
)
tool_args = []
tool_deps = [engine, filesystem, dependency('zlib')]

subdir('port')
subdir('shell')
subdir('thrift')
subdir('web')

cellfs = executable('cellfs', tool_sources,
  c_args: strict_args + tool_args,
  dependencies: tool_deps,
  install: true)

subdir('library')
subdir('install')
