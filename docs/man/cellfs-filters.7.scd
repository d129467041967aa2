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

A read applies its time range, then *int*, *where*, its list of columns, the
filter, its number of versions, and last its offset and limit. A row that is
left without cells is not returned.

# WHERE

*where=*_FAMILY_:_QUALIFIER_ _OPERATOR_ _VALUE_, written without spaces, tests
the column's newest value within the time range, less one final newline. A row
without the column does not match, even under *!=*. Several terms must all hold.
The column need not be among those returned.

*=*, *!=*
	Compare bytes, so 1 differs from 1.0.

*<*, *<=*, *>*, *>=*
	When _VALUE_ is a decimal number, such as 7, -0.5 or 1e9, they compare
	numbers exactly, and a value that is no number does not match. Otherwise
	they compare bytes.

*~*
	Searches for a regular expression.

The first operator ends the qualifier. Write an operator's character in a
qualifier as \\x_HH_.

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
	cells are returned. Under *OR* it ends only its own branch. It binds as
	tightly as *SKIP*.

_F_ *AND* _G_
	Keeps what both accept. Both first judge the row's key. Then _G_ sees only
	the cells that _F_ accepted, so the order matters to a filter that counts
	columns or looks one up.

_F_ *OR* _G_
	Keeps what either accepts. Both see the same cells.

Commas or spaces separate arguments. A string stands in single quotes, has two
quotes for one, and has no other escapes. Numbers, *true* and *false* (in any
case) and the operators *<* *<=* *=* *!=* *>=* *>* are bare.

A filter sees every version that the family keeps, so it can return an old value
to a read of one version.

## Comparators

_TEST_ below stands for two arguments, an operator and a string
'_TYPE_:_OPERAND_'. The key, name or value is on the operator's left.

*binary*
	Byte order, in which 9 is greater than 10.

*binaryprefix*
	The same, on as many bytes as the operand has.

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
	_DROP_IF_MISSING_ is true; a column that the read leaves out is missing. If
	_NEWEST_ONLY_ is false, any version may pass.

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
	pass _TEST_ if there is one. If _DROP_ is true, not the column itself.

*FirstKeyOnlyFilter*()
	Each row's first cell.

*ColumnCountGetFilter*(_LIMIT_), *ColumnPaginationFilter*(_LIMIT_, _OFFSET_)
	In each row, one version of _LIMIT_ columns, after _OFFSET_ others.

*KeyOnlyFilter*([_LENGTH_AS_VALUE_])
	Every cell, with an empty value, or with true its length as 4 bytes. Other
	filters still test the real value. Under *OR* it changes only the cells that
	its own branch accepts.

# REGULAR EXPRESSIONS

The syntax is that of *pcre2pattern*(3), without its settings at the start of a
pattern, and with Java's \\u_HHHH_, \\0_OOO_ and POSIX names such as \\p{Alpha}.
Those names, \\w, \\d and *(?i)* are ASCII. A dot matches a newline, and *$* also
matches before a final LF, CR or CR LF. Values are read as UTF-8, and each stray
byte as U+FFFD.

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
begins by looking ahead, as (?=.\*a)(?=.\*b) does, needs a ^ before it to stay short.

# WHAT IS READ

Bounds on the key become the scan's range, and the scan seeks over the gaps
between them. They come from *PrefixFilter*, *InclusiveStopFilter*, and a
*RowFilter* that compares bytes or whose regular expression starts with *^* and
plain ASCII. Bounds on families and qualifiers narrow the read likewise. A count
reads little more than the columns that it tests.

Filters stream through a row of any width. *where*, *SKIP*,
*DependentColumnFilter* and the two single-column filters read a wide row more
than once for that, or on a cluster hold it in memory.

# DIFFERENCES FROM HBASE

*PageFilter* and *WHILE* span the scan, where HBase starts them again in each
region. HBase also departs from the meanings above when a filter on whole rows
stands under *OR*, *SKIP* or *WHILE*, when one filter seeks past the column that
another tests, and when a filter needs a third version. cellfs keeps to this
page, on a cluster too.

# SEE ALSO

*cellfs*(1), *cellfs-commands*(7), *cellfs-query*(7)
