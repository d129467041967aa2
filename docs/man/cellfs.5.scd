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
owner and times are accepted, and have no effect.

A cell's times are its newest timestamp, and a row's are those of its newest
cell. An empty row shows when it became empty. In a row of over 256 cells, the
time may be that of a later delete or back-dated write for a minute.

The times of a table or a namespace are those of the last change in it. After a
new mount they may be those of a later flush or compaction. On a cluster they
start at the time of the mount, and follow only the changes made through it.

For a program that has a directory open, its times stand still for up to an hour,
because *tar*(1) fails if they move.

An inode number follows from the path, so a cell keeps its number across
versions and mounts. The exception is a cell that takes the name of a removed or
renamed one which is still open. It gets another number, as *tail -F* expects.

# READING A CELL

An open file gives one whole version: the one that was the newest at *open*(2).
That holds for *read*, *sendfile*, *splice*, *copy_file_range* and a read-only *mmap*, and
*fstat* gives that version's size. Only two things move an open file on:

- It sees every later append, until the cell is replaced. So *tail -f* follows *>>*.
- Taking a lock brings it up to the newest version.

# WRITING A CELL

Each open for writing makes one version, however many writes or processes fill
it. Other programs see the old value until the new one is *published*. A new cell
exists until then only for the process that made it. A value is published at the
first of these moments:

- The process that opened the file closes it, after a write. A process that still has
  another descriptor of the cell, as inside *{ ...; } > cell*, has not closed it.
- A program calls *fsync*(2) on the file, or releases a lock on it.
- The last descriptor of the file is closed.

If the program goes on writing, the same version is updated and gets a new
timestamp. If someone else wrote the cell meanwhile, a new version is made.

A file that was not truncated changes only the bytes that were written to it. So
several programs can each update their own part of one cell.

An open that creates or truncates a cell, and writes nothing, makes an empty
version at its last close. It does not if somebody has written the cell since
that open, so *( flock 9; echo NEW > cell ) 9> cell* leaves _NEW_.

With O_EXCL exactly one creator wins.

## Appending

What a program appends becomes visible when it closes the file, or after 100 ms
if it keeps the file open. What it appends within that time arrives in one
piece, and appends from several programs lose nothing. One open makes one
version, unless another writer comes between. An append keeps the cell's own
TTL.

The bytes of an appender that is killed are kept. In a data directory they also
survive a crash of the daemon, once *write*(2) has returned.

## Locks

*flock*(2) and *fcntl*(2) locks work among the processes of one mount. They belong
to the cell, whichever version each holder has open. Taking a lock brings the
file up to the newest version, unless the program has truncated it. Releasing a
lock publishes what was written. So a program that opens, locks, reads, writes
and unlocks loses no update, and *sqlite3*(1) can keep a database in a cell.
Each of its commits stores the whole database again.

## Unfinished values

A new value is not published if it may be incomplete. That is so if:

- the daemon stopped or crashed before the file was closed, or
- a signal other than SIGPIPE killed the process that opened the file, a process
  that wrote to it, or a script that ran such a process.

The cell keeps its old value. The bytes go to the scratch file
_ROW_*/.unsaved.*_FAMILY_:_QUALIFIER_, and *.errors* names that file. To accept them,
*mv* or *cp* the file onto the cell. It expires after a week, or with the cell if
that is sooner, and deleting the cell deletes it. After a stop or a crash it
appears at the next mount. After a crash only values of up to 64 KiB are kept.
An import, a *.json* object or an unended command is dropped in the same cases.

Killing a helper that wrote nothing does no harm. But if a process that has the
file open is killed before anything at all was written, as under *timeout*(1), the
cell is emptied only if the program that opened it goes on to exit with status 0.

On SIGTERM, SIGINT or SIGHUP the daemon refuses new opens, and gives open files
three seconds to be closed.

The daemon learns from _/proc_ why a file is being closed. A daemon in a pid
namespace of its own, as in a container, cannot see callers from outside. It
publishes their values at the last close, even if the writer was killed, and a
signal does not cancel their scans. To avoid that, run the daemon in the same
container as its users, or with Docker's *--pid=host*. A daemon that lacks the
right to trace a writer can miss one kind of death: that of a program with
threads which handles a signal and then raises it again.

## Removing and renaming

*rm* deletes every version. *mv* to a new name takes them along. Like the *mv* of a
row, it is refused if the new family would not keep them all. *mv* onto an existing
cell adds the newest version there. From outside the mount, *mv* and *tar* remove the
target first, and with it its history; *cp* does not. Python's *shutil.move* answers
any refusal by copying and removing, which keeps no history; use *os.rename*.

## Where a cell differs from an ordinary file

- A program that keeps a cell open must call *fsync*(2) for others to see what it
  wrote, unless it appends. A daemon's pid file is such a case.
- A program that opens a cell again while it is writing it reads the old value.
- *tail -f* and *tail -F* stay with their version when the cell is replaced. A follower
  that relies on *inotify*(7) is told of an append before it is visible.
- At the end of a file, *sendfile* and *splice* see an append that came from a command,
  the gateway or another machine only after a *read* or *fstat*.
- A file that is open for writing cannot be mapped shared (ENODEV), and
  *fallocate*(2) is refused.
- So SQLite's WAL mode does not work. Switching it on fails and leaves the database
  as it was. Switch it off before you copy a database into a cell.
- An *fcntl* lock that was taken through a read-only descriptor lasts until it is
  released, or until the last copy of that descriptor is closed.

# SCRATCH FILES

In a row, a name that begins with a dot is a scratch file, and so is one without
a colon that is made as *mkstemp*(3) does. It is listed, and in a data directory
it survives a remount, but it is no cell until it is renamed onto one. So *sed -i*, *vim* and *rsync* each add one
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
	the present versions expire that long from now. A later append or increment
	keeps that expiry, and a later replacement does not. Setting *forever* or
	removing the attribute takes the cell's own TTL off. The family's TTL applies
	throughout. Set through a descriptor that is writing the cell, as *cp -a* does,
	it applies only to the version being written.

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

A listing shows only *timestamp*, *version_count*, *families*, and the *ttl* of a cell
that will expire. Copy tools set what is listed, so setting or removing the first
three is accepted, and has no effect.

# CONTROL ENTRIES

*.ctl*
	Takes the commands of *cellfs-commands*(7). Reading it gives the reply to your own
	last command.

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

These files are made on demand, and have their true size, so any program can
read, seek, map or copy them. An open file keeps the size and the bytes of the
moment of its *open*(2). Only a reply in *.ctl* and a scan with the term *stream* show
the size 0, like a file in _/proc_. Every *cat* reads those whole, but programs that go
by the size, such as *tar*, *rsync*, Node's *copyFileSync* and Java's *transferTo*, find
them empty. A stream cannot seek, and GNU *sort* is slow on one unless *cat* feeds it.

# ERRORS

Shells ignore a failed *close*(2), so whatever can be known fails at *open*(2) or
*write*(2). After a failed write, that open publishes nothing more, unless it
appends. *.errors* has the cause.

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
