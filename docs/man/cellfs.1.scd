cellfs(1)

# NAME

cellfs - mount a table store with HBase's data model as a filesystem

# SYNOPSIS

*cellfs mount* _DATA_ _MNT_ [*-f*] [*-o* _OPTION_,...]++
*cellfs unmount* _MNT_++
*cellfs shell* _MNT_ [*--keep-going*] [*-n*] [_FILE_ | *-c* _COMMAND_]++
*cellfs import* _TABLE_DIR_ [_TERM_...] _FILE_++
*cellfs export* _TABLE_DIR_ [_TERM_...] _FILE_++
*cellfs copy* _TABLE_DIR_ _NEW_TABLE_DIR_++
*cellfs escape* [*--quote*] [*--*] [_KEY_]++
*cellfs unescape* [*--quote*] [*--*] [_NAME_]++
*cellfs backup* _MNT_ _DIR_++
*cellfs check* _DATA_++
*cellfs repair* _DATA_++
*cellfs dump* _FILE_

# DESCRIPTION

cellfs shows namespaces, tables and rows as directories, and cells as files.
The tables lie in a data directory, or in an Apache HBase 2 cluster.
*cellfs*(5) describes the files.

Each command explains itself with *--help*. *cellfs --version* names the
release.

# COMMANDS

*mount* _DATA_ _MNT_
	Starts a daemon for the store in _DATA_, and returns once _MNT_ answers. It
	makes both directories if they are missing, _DATA_ with mode 0700, recovers
	from a crash, and clears a dead mount. Any user who may run
	*fusermount3*(1) can mount.

	A store takes one daemon at a time: *mount* waits 10 seconds for an earlier
	one to leave, and then refuses. It also refuses a _DATA_ that holds other
	files, and either directory inside the other.

	The daemon logs to syslog. With *-f* it stays in the foreground, logs to
	standard error, and reports to *$NOTIFY_SOCKET* when it is ready, as a
	systemd service of *Type=notify* does.

*unmount* _MNT_
	Returns once everything is on disk and the daemon has exited. It refuses
	while the mount is in use. *umount*(8), *fusermount3 -u*, SIGTERM, SIGINT and
	SIGHUP also end a mount without loss; after a signal, open files have
	three seconds to be closed (see *cellfs*(5)). It cannot wait for the exit of a
	daemon in another pid namespace.

*shell* _MNT_ [*--keep-going*] [*-n*] [_FILE_ | *-c* _COMMAND_]
	Runs the commands of *cellfs-commands*(7) at a prompt, or from _FILE_ or
	standard input. With a table's directory for _MNT_, commands leave the table
	out.

	A script stops at its first error, with status 1. With *--keep-going* it goes
	on with the next line and ends with status 1; its puts are then not batched.
	*-n* has no effect, and is accepted because scripts give it to HBase's shell.

*import*, *export* _TABLE_DIR_ [_TERM_...] _FILE_
	Load a file into a table, or write a scan to one, with the terms of
	*cellfs-query*(7). The ending of _FILE_ picks the format, or else the term
	*format=* does: *csv*, *tsv* or *jsonl*, and for *export* also *keys*, *count*
	or *cells*, the dump. A _FILE_ of *-* is standard input or output. A
	further _.gz_, as in _users.csv.gz_, makes *export* compress with gzip.

	The table must exist. *export* replaces an earlier _FILE_ only once the new one
	is whole and on disk, and keeps its owner and mode where it may.

*copy* _TABLE_DIR_ _NEW_TABLE_DIR_
	Creates a table with the settings and regions of another, and copies every
	version with its timestamp and expiry. The two may be in different mounts, of
	data directories or of clusters. The new table must not exist, and its
	namespace must. Scratch files are not copied. At a terminal a bar shows the
	progress.

	A copy that fails or is interrupted is removed. Only if a cluster fails while
	it stores the cells can a part remain, and the message then says so.

*escape* [_KEY_], *unescape* [_NAME_]
	Turn a row key, or a whole _FAMILY_:_QUALIFIER_, into its file name and back.
	Without an argument they convert each line of standard input. With
	*--quote*, both print the key as a double-quoted string, which stays one
	argument of a command whatever it holds. So *unescape --quote* turns the lines
	of a scan's _keys_ into arguments. In a script, put *--* before a key that
	could be *--quote*, *--help* or *-h*.

*backup* _MNT_ _DIR_
	Copies a mounted store, as of one moment, to a directory that can itself be
	mounted. _DIR_ must be missing, empty, or an earlier backup of this store
	that is not mounted and was not changed. That one is replaced:
	only new files are copied, and an interrupted run leaves it whole. Only
	root and the user who mounted the store may back it up.

*check* _DATA_
	Reads all of a store that is not mounted, and changes nothing. It prints a
	*damaged:* line for each fault and a *lost:* line for what a repair would
	lose, and fails if there is any damage.

*repair* _DATA_
	Prints the same lines, and replaces the damaged files by what is sound in
	them. Copies of them and the report stay in _DATA_/*damaged-*_N_. Where
	something is lost, older versions and deleted cells can show again. It
	succeeds once the store is sound, with or without losses.

*dump* _FILE_
	Prints a log segment, a store file or a manifest, which it tells by their
	names, as tab-separated lines. Lines that begin with *#* name the fields and
	the file's parts. Of a damaged file it prints what is sound, and then fails.

*backup*, *check*, *repair* and *dump* work only on a data directory. HBase has its
own tools for a cluster.

# MOUNT OPTIONS

*ro*
	Every change fails with EROFS. Commands that only read still work, since the
	daemon refuses the changes; the kernel lists the mount as _rw_.

*memory=*_SIZE_
	For write buffers, caches, imports and scans together; 256M by default. The
	daemon needs up to 64 MiB more for names and open files.

*block_cache=*_PERCENT_
	Fixes the cache's share of that, which otherwise follows the load.

*reset_clock*
	When the machine's clock is set back, a data directory's runs on ahead of
	it, so that nothing expired returns; _.errors_ then says so. Give this once
	if the earlier time was wrong. Cells that expired only by it may return, and
	versions that it stamped keep their timestamps.

*allow_other*
	Without it only the mounting user has access. With it the files' modes
	decide, and who may read cells but not write them can ask *.ctl* questions
	and change nothing. An ordinary user needs *user_allow_other* in
	_/etc/fuse.conf_.

*uid=*_USER_, *gid=*_GROUP_, *umask=*_MASK_
	Files show this owner and group, by default the mounter's, and the modes
	0666 and 0777 less _MASK_, by default 022. Under *allow_other*, a _MASK_ that
	closes directories to some users, such as 027, makes every open of a scan
	output work out its size; use *stream* to read only the start of one.

*thrift=*[_HOST_:]_PORT_, *web=*[_HOST_:]_PORT_
	Serve HBase's Thrift API, or a status page with metrics. _HOST_ defaults to
	127.0.0.1, where a connection has just the rights that its user has in the
	mount.

*public*
	Allows another _HOST_. Everyone who can connect then has all that the port
	offers.

The usual options of *fstab*(5), such as *defaults*, *noauto*, *nofail*, *user*,
*\_netdev*, *noatime* and *x-\**, are accepted.

# CLUSTERS

_DATA_ may be *hbase://*_HOST_[:_PORT_][,_HOST_...][/_ZNODE_], a cluster's ZooKeeper
ensemble (by default port 2181 and _/hbase_), or *hbase+rpc://*_HOST_:_PORT_, one of its
own servers. These options apply only there:

*writable*
	Without it a cluster is mounted read-only. *rw* does not count, because
	*mount*(8) always passes it.

*tables=*_GLOB_
	Only these tables exist in the mount. It may be repeated.

*timeout=*_DURATION_
	Fails a call after this long. By default it waits for as long as the cluster
	is away, because a shell would not notice a failed *close*(2).

*cache=*_DURATION_
	Lets names and sizes be this old. By default nothing is stale.

*principal=*_NAME_, *keytab=*_FILE_
	Kerberos credentials, by default from the user's ticket cache.

*server_principal=*_NAME_
	The servers' Kerberos name, by default hbase/\_HOST.

*tls*, *ca=*_FILE_, *cert=*_FILE_, *key=*_FILE_
	Use TLS, and verify the servers.

*site=*_FILE_
	Takes the address, given as *hbase://*, and these settings from an
	_hbase-site.xml_.

# FSTAB

*cellfs* _DATA_ _MNT_ *-o* _OPTIONS_ is the same as *cellfs mount*, and is how
*mount*(8) runs an installed cellfs:

```
/var/lib/cells  /mnt/cells  fuse.cellfs  nofail,allow_other,uid=app  0 0
```

# EXIT STATUS

0 on success, 1 after a failure, and 2 for wrong usage.

# ENVIRONMENT

*TMPDIR*
	Holds long replies, and large open files of a cluster or a read-only mount.
	It must be absolute; the default is _/var/tmp_.

# SEE ALSO

*cellfs*(3), *cellfs*(5), *cellfs-commands*(7), *cellfs-query*(7), *cellfs-filters*(7)
