/* The sizes of values in MOB families. When a read asks for sizes alone, the server gives that of the
 * reference that a flush has put in the place of a large value. */
#pragma once

#include "engine/hbase/read/read_plan.h"

/* Gives each cell that may be such a reference its true size, by reading it whole. The caller must own the
 * cells of the rows. */
MUST_CHECK int mob_correct_sizes(struct job *job, const char *table, const struct row *rows, size_t count);
