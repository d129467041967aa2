/* The calls of HBase's filter language: their names, their arguments, and the nodes that they make. */
#pragma once

#include "engine/filter/build.h"

struct call_form;

struct argument {
    struct slice text; /* in the tree, and without its quotes */
    bool quoted;
    size_t offset; /* in the filter's text */
};

/* NULL, with the cause in `err`, for an unknown name. */
const struct call_form *call_form_find(struct slice name, struct error *err);

/* Builds the filter of one call. If one argument is the cause of a failure, `fault_offset` gets its offset.
 */
struct filter *call_form_build(const struct call_form *form, const struct argument *arguments, size_t count,
                               struct filter_builder *builder, size_t *fault_offset);
