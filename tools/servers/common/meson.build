server_common_sources = files('allowance.c', 'scan_registry.c')
tool_sources += files('listen.c', 'peer.c')
