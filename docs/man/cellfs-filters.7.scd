cellfs-filters(7)

# NAME

cellfs-filters - choosing rows and cells with where and HBase's filter language

# SYNOPSIS

```
cat TABLE/.scan/'where=info:age>=18'/where=info:city=Oslo/rows.csv
cat TABLE/.scan/"filter=PrefixFilter('a') AND ColumnPrefixFilter('tag')"/cells.tsv
scan 'users', {FILTER => "ValueFilter(=, 'substring:oslo')"}
```

# DESCRIPTION

A *where* term keeps or drops whole rows by one column, and answers most
questions. HBase's filter language also picks cells within rows. It is taken by
the *filter* term of *cellfs-query*(7), by the FILTER option of *get*, *scan*
and *count* in *cellfs-commands*(7), and by Thrift scanners.

A read applies its parts in this order: the time range, *int*, *where*, the list
of columns, the filter, the number of versions, and last the offset and limit. A
row that is left without cells is not returned.

# WHERE

*where=*_FAMILY_:_QUALIFIER_ _OPERATOR_ _VALUE_, written without spaces, tests the
column's newest value within the time range. One final newline of the value is
ignored. A row without the column does not match, even under *!=*. Several terms
must all hold. The column need not be among those returned.

*=*, *!=*
	Compare bytes, so 1 differs from 1.0.

*<*, *<=*, *>*, *>=*
	When _VALUE_ is a decimal number, such as 7, -0.5 or 1e9, they compare
	numbers exactly, and a value that is no number does not match. Otherwise
	they compare bytes.

*~*
	Searches for a regular expression.

The qualifier ends at the first operator. If the table has only one family, the
qualifier may stand alone. If a qualifier itself holds an operator's character,
write that as \\x_HH_.

With *int=*_FAMILY_:_QUALIFIER_, each of that column's values of 4 or 8 bytes is
read as a signed big-endian integer, and is tested and shown in decimal. Values
of other lengths stay as they are.

# THE FILTER LANGUAGE

A filter is made of the calls below, brackets, and four keywords. Names and
keywords are case-sensitive. Spaces and tabs separate them; a newline does not.
Brackets nest up to 64 deep. The keywords are, from the tightest binding:

*SKIP* _F_
	Drops the whole row if _F_ rejects any of its cells.

*WHILE* _F_
	Ends the scan at the first row or cell that _F_ rejects; that row's earlier
	cells are still returned. Inside an *OR*, it ends only its own side. It binds
	as tightly as *SKIP*.

_F_ *AND* _G_
	Keeps what both accept. Both first judge the row's key. Then _G_ sees only
	the cells that _F_ accepted, so the order matters to a filter that counts
	columns or looks one up.

_F_ *OR* _G_
	Keeps what either accepts. Both see the same cells.

Commas or spaces separate arguments. A string is written in single quotes. Write a
quote inside it twice; there are no other escapes. Numbers, *true* and *false* (in
any case) and the operators *<* *<=* *=* *!=* *>=* *>* are written without quotes.

A filter sees every version that the family keeps, so a read that asks for one
version can get an old value, if the filter rejects the newer ones.

## Comparators

_TEST_ below stands for two arguments, an operator and a string
'_TYPE_:_OPERAND_'. The key, name or value that is tested counts as the left side
of the operator, and _OPERAND_ as the right. _TYPE_ is one of these:

*binary*
	Compares in byte order, in which 9 is greater than 10.

*binaryprefix*
	Does the same, but compares only as many bytes as the operand has.

*substring*
	Contains the operand, ignoring the case of any letter. Only *=* and *!=*.

*regexstring*
	Contains a match of the regular expression. Only *=* and *!=*.

*regexstringnocase*
	The same, ignoring the case of ASCII letters.

## Filters on rows

*PrefixFilter*('_PREFIX_')
	Rows whose key starts with _PREFIX_.

*RowFilter*(_TEST_)
	Rows whose key passes.

*InclusiveStopFilter*('_KEY_')
	Rows up to and including _KEY_, in the scan's direction.

*PageFilter*(_ROWS_)
	The first _ROWS_ rows. It counts only those that are returned, on whichever
	side of *AND* it stands.

*SingleColumnValueFilter*('_FAMILY_', '_QUALIFIER_', _TEST_[, _DROP_IF_MISSING_, _NEWEST_ONLY_])
	Rows in which that column passes. Rows without the column pass too, unless
	_DROP_IF_MISSING_ is true. A column that the read does not ask for counts as
	missing. If _NEWEST_ONLY_ is false, any version may pass.

*SingleColumnValueExcludeFilter*(...)
	The same, but the column itself is not returned. Other filters still see it.

## Filters on cells

*FamilyFilter*(_TEST_), *QualifierFilter*(_TEST_), *ValueFilter*(_TEST_)
	Cells whose family, qualifier or value passes.

*ColumnPrefixFilter*('_PREFIX_'), *MultipleColumnPrefixFilter*('_PREFIX_', ...)
	Cells whose qualifier starts with a _PREFIX_. No prefix may be given twice.

*ColumnRangeFilter*('_MIN_', _INCLUSIVE_, '_MAX_', _INCLUSIVE_)
	Cells whose qualifier lies in the range. An empty string is no bound.

*ColumnValueFilter*('_FAMILY_', '_QUALIFIER_', _TEST_)
	That column's cells that pass.

*TimestampsFilter*(_TIMESTAMP_, ...)
	Cells with one of these timestamps.

*DependentColumnFilter*('_FAMILY_', '_QUALIFIER_'[, _DROP_[, _TEST_]])
	Cells that share their timestamp with a version of that column, which must
	pass _TEST_ if there is one. If _DROP_ is true, that column itself is not
	returned.

*FirstKeyOnlyFilter*()
	Each row's first cell.

*ColumnCountGetFilter*(_LIMIT_), *ColumnPaginationFilter*(_LIMIT_, _OFFSET_)
	In each row, skips _OFFSET_ columns, and keeps one version of each of the next
	_LIMIT_ columns.

*KeyOnlyFilter*([_LENGTH_AS_VALUE_])
	Every cell, with an empty value. If _LENGTH_AS_VALUE_ is true, the value is
	instead the real value's length, as 4 bytes. Other filters still test the real
	value. Under *OR* it changes only the cells that its own branch accepts.

# REGULAR EXPRESSIONS

The syntax is that of *pcre2pattern*(3), except that a pattern cannot begin with
PCRE2's option settings. Java's \\u_HHHH_, \\0_OOO_ and POSIX names such as
\\p{Alpha} are added. Those names, \\w, \\d and *(?i)* cover only ASCII. A dot
matches a newline, and *$* also matches before a final LF, CR or CR LF. Values are
read as UTF-8, and each stray byte as U+FFFD.

Unlike in Java:

- Nested and intersected classes are refused, as are the flags *(?u)* and *(?d)*
  and names such as \\p{IsAlphabetic}, \\p{InGreek} and \\p{javaLowerCase}.
- *(?U)* makes repeats lazy, and [[:alpha:]] is a POSIX class.
- U+0085, U+2028 and U+2029 end no line, and *$* can match between CR and LF.
- For \\b, only ASCII letters make words.
- Ignoring case leaves \\p{Lu} and \\p{Ll} as they are, and lets k and s match
  U+212A and U+017F.

A search that takes millions of steps, and more than a few for each byte of the
value, fails the read with EINVAL, and the message names the row. A pattern that
begins by looking ahead, as (?=.\*a)(?=.\*b) does, needs a ^ before it to stay
within that limit.

# WHAT IS READ

Some filters limit which keys can match. A scan reads only those ranges of keys,
and skips the gaps between them. These filters are *PrefixFilter*,
*InclusiveStopFilter*, and a *RowFilter* that compares bytes or whose regular
expression starts with *^* and plain ASCII. Bounds on families and qualifiers
narrow the read likewise. A count reads little more than the columns that it
tests.

Filters work on a row of any width without holding all of it in memory. To do so,
*where*, *SKIP*, *DependentColumnFilter* and the two single-column filters read a
wide row more than once. On a cluster, these do hold the row in memory.

# DIFFERENCES FROM HBASE

*PageFilter* and *WHILE* apply to the whole scan, whereas HBase starts them again
in each region. HBase also departs from the meanings above in these cases:

- A filter on whole rows stands inside *OR*, *SKIP* or *WHILE*.
- One filter skips past the column that another tests.
- A filter needs to see a third version.

cellfs always behaves as this page says, on a cluster too.

# SEE ALSO

*cellfs*(1), *cellfs-commands*(7), *cellfs-query*(7)
