/* The named filters of HBase's filter language. A form gives a filter's name and arguments, and calls the
 * constructor in build.h that makes its node. */
#pragma once

#include "engine/filter/build.h"

struct filter_form;

struct filter_argument {
    struct slice text; /* The argument without its enclosing quotes. */
    bool quoted;
    size_t offset; /* The argument's position in the filter's text. */
};

/* Returns the form with this name, or NULL with the cause in `err`. */
const struct filter_form *filter_form_find(struct slice name, struct error *err);

/* Builds a filter's node from its arguments. If an argument is invalid, `fault_offset` gets its offset. */
struct filter *filter_form_build(const struct filter_form *form, const struct filter_argument *arguments,
                                 size_t count, struct filter_builder *builder, size_t *fault_offset);
