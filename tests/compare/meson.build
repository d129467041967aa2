if not bats.found()
  subdir_done()
endif

compare = ['--tap', files('compare.bats'), '--filter-tags']
foreach name, tags : {'compare': '!large', 'compare_large': 'large'}
  test(name, bats,
    args: [compare, tags],
    env: {'CELLFS': cellfs.full_path()},
    depends: cellfs,
    suite: name == 'compare' ? ['compare', 'threads'] : 'compare',
    priority: 1,
    timeout: 1200)
endforeach
