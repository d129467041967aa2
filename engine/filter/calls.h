/* The calls of HBase's filter language: their names, their arguments, and the nodes that they make. */
#pragma once

#include "engine/filter/tree.h"

struct call_form;

struct argument {
    struct slice text; /* in the tree, and without its quotes */
    bool quoted;
    size_t offset; /* in the filter's text */
};

/* NULL, with the cause in `err`, for an unknown name. */
const struct call_form *call_form_find(struct slice name, struct error *err);

/* When one argument is at fault, its offset goes to `fault_offset`. */
MUST_CHECK int call_form_build(const struct call_form *form, const struct argument *arguments, size_t count,
                               struct filter_tree *tree, struct filter **out, size_t *fault_offset,
                               struct error *err);
