tool_sources += files('listen.c', 'peer.c')
