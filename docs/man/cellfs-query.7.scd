cellfs-query(7)

# NAME

cellfs-query - scans, imports and rows as JSON

# SYNOPSIS

*cat* _TABLE_/.scan/[_TERM_/]..._OUTPUT_

*cp* _FILE_ _TABLE_/.import/[_TERM_/]...

*cat* _TABLE_/_ROW_/.json

# DESCRIPTION

A query is a path. Its terms are directories, in any order. In a term, \\xHH
is that byte and any other backslash is itself; so a slash is \\x2F, and a comma
within a list is \\x2C.

A bad term is EINVAL, with its cause in the mount's _.errors_. An unknown name
without *=* is ENOENT. *cellfs export* and *cellfs import* take the same terms
as arguments, and print the cause themselves.

# TERMS OF A SCAN

*row=*_KEY_
	Only this row. Repeat it for several.

*prefix=*_P_, *start=*_KEY_, *after=*_KEY_, *stop=*_KEY_
	The range of keys. *start* is included; *after* and *stop* are not. All
	that are given must hold.

*reversed*
	The same rows, last first.

*columns=*_f_,_f:q_...
	Only these families and columns. A row with none of them is left out.
	*where* still sees the others. If the table has one family, *columns*, *where*
	and *int* also take a qualifier alone, as in *where=age>30*.

*where=*_f:q_*=*_V_
	Rows whose newest value in that column, without its final newline, is _V_.
	The other tests are *!=*, *<*, *<=*, *>*, *>=*, and *~* for a regular
	expression. When _V_ is a number the four orderings compare numbers, 64-bit
	integers exactly, and other values do not match. A row without the column
	does not match. Several terms must all hold.

	The operators of other languages are errors: *==*, *=>*, *=<*, *=~*, *!==*, *<>*
	and *!~*. For a value that begins with such a character, write it as \\xHH.

*filter=*_TEXT_
	HBase's filter language; see *cellfs-filters*(7).

*int=*_f:q_
	Shows and tests that column's integers of 4 or 8 bytes in decimal.

*since=*_T_, *until=*_T_
	Only versions with a timestamp from *since* up to but not including
	*until*. _T_ is one of these:

	- milliseconds since 1970, or *@* and seconds, as in @1740830400
	- ISO 8601, in local time unless it names a zone
	- *today* or *yesterday*, for the local midnight with which that day began
	- how long ago, as in 30s, 90m, 12h or 7d

	A number of 8 or 10 digits is refused as a likely date or seconds, unless it
	ends in *ms*.

*versions=*_N_
	The newest _N_ versions of each cell. Only _cells.tsv_ takes it.

*offset=*_N_, *limit=*_N_
	Passes over _N_ of the matching rows; ends after _N_.

*verbatim*
	Keeps each value's final newline, and leaves formulas in _rows.csv_ and
	_rows.tsv_ unguarded.

*stream*
	The output starts at once and shows the size 0, like a file in _/proc_. Every
	*cat* reads all of it, but *tar*(1) and *rsync*(1) find it empty. *cellfs export*
	always streams.

# OUTPUTS

_keys_
	The names of the rows, one a line.

_count_
	The number of rows.

_rows/_
	A directory of symbolic links to the rows. Following a link checks that its
	row is still selected. Under *PageFilter* or *WHILE*, and on a cluster
	without *cache=* also under *offset=* or *limit=*, that scans up to the row.

_rows.csv_, _rows.tsv_
	A header, *row* and then the columns, and a line for each row. The columns
	stand in the order of *columns=*, and otherwise sorted. Unless *columns=*
	names each one, finding them may take a pass over the rows before the first
	line.

_rows.jsonl_
	A JSON object for each row: {"row":"alice","info:email":"a@example.org"}.
	Keys and columns are escaped as in TSV. A value that is not UTF-8 is
	{"base64":"..."}.

_cells.tsv_
	A lossless dump: the header *row column timestamp value expires*, and a
	line for every version. *expires* is when the version's own TTL ends, or
	empty.

An open output has the size and the bytes of the table as it was at *open*(2), and
takes bounded memory. To learn the size, the daemon has to run the scan. It does
so when a program first asks, and Ctrl-C cancels it. GNU *head* does not ask, and
so is instant; *cat* and most other tools do ask. With *stream* nothing waits.

The daemon keeps a copy of what it has produced in a nameless file, so that a
program can seek. In a data directory an output may have any size: past 4 GiB, or
a quarter of the free disk, each seek backwards runs the scan again. On a cluster
the copy lies in TMPDIR, and an output that does not fit there, or is over 4 GiB,
needs *stream*.

Listing _.scan_ runs no scan, and shows only a short _.help_.

A value that is one line of text followed by a newline, as *echo* writes it,
appears without that newline in _rows.csv_, _rows.tsv_, _rows.jsonl_ and _.json_.
Text here is UTF-8 without control characters. _cells.tsv_ and *verbatim* keep the
newline, so only they load back byte for byte.

So that a spreadsheet runs no formula, _rows.tsv_ writes a field's first character
as \\xHH if it is *=*, or if it is *+*, *-* or *@* and the field holds *(* or *|*.

TSV writes a backslash, control bytes, and bytes that are not UTF-8 as \\xHH.
An import takes any other backslash as itself, but refuses a field that has both
kinds, as C:\\x86\\bin does.

CSV holds bytes as they are. An empty value is "", and a missing one is nothing.
A field that a spreadsheet would run as a formula gets a leading *'*, which an
import takes off again. Such a field is no number, and begins with *=*, *+*, *-*,
*@*, a tab or a carriage return, perhaps behind *'* marks.

# IMPORT

A file written into _TABLE_/.import/ is loaded when it is closed, all or nothing,
whatever its size. A shell ignores a failure at close, so use *cp*(1) or *cellfs
import* to see every one. A bad line fails the import, and the message gives its
number and the cause. A line with fewer fields than the header is bad, since it
may have been cut short. There are no comment lines.

The name's ending, in any letter case, picks the format: _.csv_; _.tsv_ or
_.tab_; _.jsonl_, _.ndjson_ or _.json_. These change nothing: a byte order mark,
CRLF or CR as line ends, blank lines and empty rows, empty columns at the right,
spaces around the names in the header, and a missing final newline. Where a CSV
header has a space after each separator, spaces before a value are dropped too.

Each value becomes the newest version of its cell. An empty field stores no
cell, and CSV's "" an empty one. Of two lines with one key, the later wins
column by column.

In JSON a string stores its text and *null* no cell. A number, *true*, *false*,
an array or an object stores its JSON, with every digit as written. An object may
span lines.

The outputs load back: _rows.csv_ and _rows.jsonl_ as the newest values, and
_rows.tsv_ as those that are not empty. CSV that is not UTF-8 needs
*encoding=binary*. A dump, known by its header, gives an equal table. It is
refused if it has more versions of a cell than the family keeps. Another header
with *row*, *column*, *timestamp* and *value* is refused unless *key=* is given.
Cells that arrive already expired are counted in the closing message and in
_.errors_.

# TERMS OF AN IMPORT

*key=*_NAME_
	The field that holds the row key, which is not stored as a cell. By default
	*row* if there is one, and otherwise the first.

*family=*_F_
	The family for names without one. By default the table's only family.

*header=*_a_,_b_,_c_
	The names, for a file that has no header. With *skip=1* they replace the
	file's own.

*skip=*_N_
	Leaves out the first _N_ lines, such as a title.

*separator=*_C_
	One ASCII character, or *tab*. By default CSV takes whichever of comma,
	semicolon, tab and *|* its header uses, or what a first line *sep=*_C_ names.

*encoding=*_NAME_
	Any that *iconv -l* lists, such as CP1252, UTF-16 or GB18030. The default is
	UTF-8, and *binary* takes any bytes.

*format=*_csv_|_tsv_|_jsonl_
	Overrides the ending. A spreadsheet's tab-separated text has quotes and no
	escapes, and so is *format=csv*. A dump is *format=tsv*, or *format=cells*.

*ttl=*_TIME_
	The cells expire that long from now: 90, 15m, 12h, 7d.

*int32=*_f:q_, *int64=*_f:q_
	Stores that column's decimals as Java stores an int or a long.

*verbatim*
	Keeps the *'* before a formula in CSV, and quotes around a field in TSV.
	Without it such quotes are refused, unless the header begins with *row* as
	an output's does.

# A ROW AS JSON

_ROW_/.json reads as the row's line of _rows.jsonl_. Writing an object to it puts
those columns atomically, with values as in an import. The member *row* is
ignored, so one row's object can be copied onto another. A cell that differs from
its member only by the newline after a line of text is left alone.

# LIMITS

One line or object of an import holds at most 129 MiB once decoded, in at most
4,194,304 fields. A wider row may be spread over several lines, as a dump does.
The header of an output holds as many columns, with 64 MiB of names.

# EXAMPLES

```
cat calls/.scan/prefix=157/where=cf:type=1/limit=10/rows.csv
cat 'users/.scan/where=cf:age>=18/count'
grep -H . users/.scan/prefix=a/rows/*/cf:email
cp prices.csv shop/.import/skip=2/encoding=CP1252/key=SKU/
cp users/.scan/cells.tsv copy/.import/
```

# SEE ALSO

*cellfs*(1), *cellfs*(5), *cellfs-commands*(7), *cellfs-filters*(7), *iconv*(1)
