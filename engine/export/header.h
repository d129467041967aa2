/* The columns of a CSV or TSV output: those that `columns=` names, in its order, with each family standing
 * for the columns that the selected rows have in it. Finding those takes a pass over the rows, until no other
 * can come. */
#pragma once

#include "engine/model/column_set.h"
#include "engine/scan/pipeline.h"

/* Zero at first. */
struct output_header {
    struct column_set columns;
    bool reordered; /* they are not in the order of a row's cells */

    struct pipeline *column_pass; /* while the pass is under way */
    struct column_set met;
};

/* After EINTR it goes on where it was. */
MUST_CHECK int output_header_find(struct output_header *header, struct scanner *base_scanner,
                                  const struct scan_request *request, struct call *call);
void output_header_free(struct output_header *header);
