/* Rows as the lines of each output. */
#pragma once

#include "engine/export/header.h"
#include "engine/export/output.h"

struct line_style {
    enum output_kind kind; /* any but OUTPUT_COUNT */
    bool verbatim;
    const struct output_header *header; /* for CSV and TSV; if it is reordered, rows must come whole */
};

/* Adds the header line, if the output has one. */
void lines_write_header(const struct line_style *style, struct buffer *out);

/* The style must outlive the renderer. */
struct renderer lines_renderer(const struct line_style *style);
