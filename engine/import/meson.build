engine_sources += files(
  'autokey.c',
  'file_reader.c',
  'import.c',
  'import_report.c',
  'import_terms.c',
  'mapping.c',
  'mapping_header.c',
  'mapping_json.c',
  'mapping_lines.c',
  'row_json.c',
)
