# Installs what a system needs besides the program. mount(8) needs nothing: FUSE's own helper runs `cellfs`.
install_data('completion.bash', rename: 'cellfs', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('completion.zsh', rename: '_cellfs', install_dir: get_option('datadir') / 'zsh/site-functions')

units = {
  'system': {'DATA': '/var/lib/cellfs/%i', 'MNT': '/mnt/cellfs/%i', 'TARGET': 'multi-user.target'},
  'user': {'DATA': '%h/.local/share/cellfs/%i', 'MNT': '%h/cellfs/%i', 'TARGET': 'default.target'},
}
foreach manager, values : units
  unit = configure_file(
    input: 'cellfs@.service.in',
    output: manager + '.service',
    configuration: values + {'CELLFS': get_option('prefix') / get_option('bindir') / 'cellfs'})
  install_data(unit, rename: 'cellfs@.service', install_dir: 'lib/systemd' / manager)
endforeach
