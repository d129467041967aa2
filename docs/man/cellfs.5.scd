cellfs(5)

# NAME

cellfs - the files and attributes of a cellfs mount

# SYNOPSIS

```
MNT/                    .ctl  .errors  .help  .status
  NAMESPACE/
    TABLE/              .ctl  .schema  .regions  .scan/  .import/
      ROW/              .json  .versions/
        FAMILY:QUALIFIER
```

The namespace _default_ always exists. The control entries of tables and rows open
by name but are never listed, so *find*, *tar* and *rm -r* meet data alone.

# THE DATA MODEL

A table maps a row key, a column and a timestamp to a value. A column is a
family, which the table's schema declares, and any qualifier. Timestamps are
milliseconds since 1970, and each family keeps its newest VERSIONS of a cell.

- Values are exact bytes: *echo v* stores two.
- A write without a timestamp always becomes the newest version, if need be with
  a raised timestamp. One with the timestamp of a version replaces that version.
- A delete removes what was written before it, never a later write. A version
  that was pushed out or has expired never returns.
- A family's TTL counts from each version's timestamp. MIN_VERSIONS shields the
  newest versions from it, but not from a TTL of their own.
- Flushes, compactions, splits and restarts never change what a read returns.
- Changes to one row in one request are atomic. Only an import and a rename span
  rows. A scan and an open file each read one moment.
- A write through any entrance is seen through all others once it returns.

A write that has returned survives a crash of the daemon. It reaches the disk
within a second, or when *fsync*(2) on any file or directory returns; in a table
with DURABILITY FSYNC_WAL, before it returns.

A row key has 1 byte to 64 KiB, a qualifier up to 64 KiB, and a value up to 64
MiB. One change, such as the *mv* of a row, writes up to 1 GiB. The names of
namespaces, tables and families follow HBase's rules.

# NAMES

A key appears as itself, UTF-8 included. A slash, a backslash, control bytes,
bytes that are not UTF-8, and the leading dot of a row key appear as \\x_HH_ in upper
case. No other spelling exists or can be made.

A name over 255 bytes is cut to at most 221, followed by \\# and the key's XXH3-128
in hex. It works like any other once the key exists; make such a key with *put* or
an import.

# DIRECTORIES

*mkdir*
	Makes a namespace, a table with the family _cf_ keeping 3 versions, or an
	empty row. An empty row is listed until it is removed, gets a cell, or the
	mount ends; no scan has it. *rm* of a row's last cell leaves one.

*rmdir*
	Removes what is empty. A cell that is being written counts.

*ls -U*
	Lists in key order, as a stream. An entry that exists throughout appears
	exactly once.

*mv*
	Renames a row or table atomically, with all versions, unless the target is
	not empty. A namespace cannot be renamed.

Links, devices and deeper directories are refused with EPERM. Changes of mode,
owner and times are accepted without effect. A cell's times are its newest
timestamp, and an inode number follows from the path.

# CELLS

*Reading* gives one whole version, the newest as of *open*(2). A program that
trusts the size from *stat*(2) can be overtaken by a writer. A shared mapping is
refused.

*Writing* makes one version for each open, however many writes or processes fill
it. The version is published when the process that opened the file closes a
descriptor of it after a write, on *fsync*(2), or else at the last close. Until
then others see the value before, and a new cell exists only for its creator.
What is written after that replaces the version if it is still the newest.

A writer that is killed by a signal leaves the value as last published. The
daemon must be able to see the writer in _/proc_ to know this. A process that
only inherited the file, wrote nothing to it and died of SIGPIPE is no writer.

An open that creates or truncates, and writes nothing, gives one empty version
just after its last close.

*Appending* adds all that one open wrote in one piece, as a new version.
Concurrent appends lose nothing, and a killed appender's bytes are kept.

*rm* deletes every version. *mv* to a new name takes them along. Like that of a row,
it is refused if the new family would not keep them all. Onto an existing cell it
adds its newest version there. From outside the mount, *mv* and *tar* remove the
target first, and with it its history; *cp* does not. Python's *shutil.move* answers
any refusal by copying and removing, which keeps no history; use *os.rename*.

With O_EXCL exactly one creator wins. *flock*(2) and *fcntl*(2) locks work among the
processes of one mount.

# SCRATCH FILES

In a row, a name that begins with a dot is a scratch file, and so is one without
a colon that is made as *mkstemp*(3) does. It is listed and survives a remount, but
is no cell until it is renamed onto one. So *sed -i*, *vim* and *rsync* each add one
version. Any other name without a colon is refused, and so is renaming a cell to
a scratch file.

# ATTRIBUTES

Of a cell:

*user.timestamp*, *user.version_count*, *user.versions*
	The newest timestamp; the number of versions; their timestamps, newest
	first, one a line.

*user.version.*_TS_
	That version's value. Setting it writes at _TS_, and removing it deletes the
	version.

*user.ttl*
	The seconds left, rounded up, or *forever*. Set it to 90, 15m, 12h or 7d to make
	the present versions expire that long from now; a later write does not
	inherit it. Setting *forever* or removing it takes the cell's own TTL off. The
	family's TTL applies throughout. *cp -a* sets it as well, so the earlier
	versions of its target expire too.

*user.counter*
	The 8 bytes that *incr* keeps, in decimal.

*user.key*
	The exact _FAMILY_:_QUALIFIER_.

Of a row:

*user.key*
	The exact row key.

*user.ttl*
	Can be set and removed, for each of its cells.

Of a table:

*user.families*
	One a line.

*user.*_FAMILY_*.*_setting_
	A family's setting in lower case, such as *user.cf.versions*. Setting it alters
	the table.

A listing shows only *timestamp*, *version_count*, *families*, and a cell's own *ttl*.
Copy tools replay those, so setting or removing the first three is accepted
without effect.

# CONTROL ENTRIES

*.ctl*
	Takes the commands of *cellfs-commands*(7).

*.errors*
	The last 100 refusals and background failures, newest last, each with its
	path and cause.

*.help*, *.status*
	A screen of examples; lines of _name value_ about the daemon and the store.

_TABLE_*/.schema*, _TABLE_*/.regions*
	The *create* command that makes the table again; its regions, separated by tabs
	under a header.

_TABLE_*/.scan/*, _TABLE_*/.import/*, _ROW_*/.json*
	Scans, loads, and the row as one object: see *cellfs-query*(7).

_ROW_*/.versions/*_FAMILY_:_QUALIFIER_*/*_TS_
	Each version of an existing cell as a file, free of the 64 KiB limit of an
	attribute. Writing one puts at _TS_, and *rm* deletes it. To restore one, *cp* it
	onto its cell; *mv* is refused.

Like the files in _/proc_, those that are made on demand show the size 0.

# ERRORS

Shells ignore a failed *close*(2), so whatever can be known fails at *open*(2) or
*write*(2). After a failed write, that open publishes nothing more. *.errors* has
the cause.

[[ EINVAL
:[ an unknown family, a bad name, or a bad command or term
|  EBUSY
:  the table is disabled
|  EFBIG
:  the value is too large
|  ENOSPC
:  the disk is full
|  EROFS
:  the mount or the table is read-only
|  ECANCELED
:  a command's condition did not hold
|  EIO
:  stored data is damaged, or the disk or cluster failed

# SEE ALSO

*cellfs*(1), *cellfs-commands*(7), *cellfs-query*(7), *getfattr*(1)
