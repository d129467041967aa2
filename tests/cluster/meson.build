# Each of these starts a cluster of its own. They take the whole machine, so they run one at a time.
if not have_hbase or not bats.found()
  subdir_done()
endif

faults_test = executable('faults_test', 'faults_test.c', dependencies: [engine, cmocka])
cluster_model_test = executable('model_test', 'model_test.c', dependencies: [model, cmocka])
bats_on = [bats.full_path(), '--tap']
cluster_tests = {
  'cluster': ['--thrift', '--', bats_on,
    files('promises.bats', 'named_columns.bats', 'admin.bats', 'two_mounts.bats', 'other_clients.bats')],
  'cluster_docs': ['--', files('../docs/run-page.sh', '../../docs/cluster.md')],
  'cluster_mount': ['--', files('mount-tests.sh')],
  'cluster_model': ['--', cluster_model_test],
  'cluster_kerberos': ['--kerberos=authentication,integrity,privacy', '--', bats_on, files('kerberos.bats')],
  'cluster_tls': ['--tls', '--', bats_on, files('tls.bats')],
}
long_cluster_tests = {
  'cluster_faults': ['--hdfs', '--standby', '--', faults_test],
  'cluster_load': ['--hdfs', '--', bats_on, files('load.bats')],
}

foreach name, arguments : cluster_tests + long_cluster_tests
  test(name, find_program('with-cluster.sh'),
    args: ['--quick', arguments],
    env: installed + {'CELLFS': cellfs.full_path()},
    depends: [cellfs, libcellfs, man_pages],
    suite: name in long_cluster_tests ? ['cluster', 'long'] : 'cluster',
    is_parallel: false,
    timeout: 1200)
endforeach
