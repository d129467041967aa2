engine_sources += files('config/options.c')

if not have_hbase
  engine_sources += files('open/disabled.c')
  subdir_done()
endif

engine_sources += files(
  'admin/admin.c',
  'admin/catalog.c',
  'admin/region_admin.c',
  'admin/status.c',
  'config/config.c',
  'config/site.c',
  'load/cell_file.c',
  'load/check.c',
  'load/load.c',
  'locate/clock.c',
  'locate/master_and_meta.c',
  'locate/meta.c',
  'locate/multi.c',
  'locate/procedure.c',
  'locate/region_cache.c',
  'locate/schema_cache.c',
  'locate/zookeeper.c',
  'open/hbase.c',
  'read/cursor.c',
  'read/get.c',
  'read/mob.c',
  'read/read_plan.c',
  'read/remote_scanner.c',
  'read/row_assembler.c',
  'read/scratch.c',
  'rpc/channel.c',
  'rpc/connection.c',
  'rpc/kerberos.c',
  'rpc/retry.c',
  'rpc/tls.c',
  'state/cluster.c',
  'write/batch.c',
  'write/conditional_send.c',
  'write/row_edit.c',
  'write/evicted_versions.c',
  'write/read_before_write.c',
  'write/row_lock.c',
  'write/write.c',
  'write/write_plan.c',
  'write/write_tokens.c',
)
