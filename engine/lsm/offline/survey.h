/* What the parts of a check or a repair share. A check is a repair that writes nothing. */
#pragma once

#include "engine/lsm/catalog/closed_directory.h"
#include "engine/lsm/offline/offline.h"

struct survey {
    struct closed_directory *directory;
    bool repairing;
    const struct finding_sink *sink;
    struct verdict *verdict;
    struct buffer line;    /* the finding that is being worded */
    struct buffer report;  /* all the lines so far */
    struct buffer damaged; /* struct file_name of the files to keep */
    bool lost_manifest;
    uint64_t last_record;
    struct call call;
};

/* Hands on a finding whose text has been put in `line`. */
void survey_tell(struct survey *survey, struct finding finding);

void survey_damage(struct survey *survey, const char *name, const char *format, ...) PRINTF_LIKE(3);
void survey_remark(struct survey *survey, const char *format, ...) PRINTF_LIKE(2);

/* Has a repair keep this file too. */
bool survey_keep(struct survey *survey, const char *name);

/* Tells of lost cells: those of `qualifier` in the first row, or with NULL any in these rows. `consequence`
 * ends the line. */
void survey_loss(struct survey *survey, const struct table *table, uint64_t family_id, struct key_range rows,
                 const struct slice *qualifier, const char *consequence);

/* ---- For the text of findings and dumps ---- */

void survey_format_rows(struct buffer *out, struct key_range rows);
void survey_format_time(struct buffer *out, int64_t ms);

/* ---- The steps. Each leaves the catalog as a repair would commit it. ---- */

/* Without any manifest: makes one with a table for each store file, and for each family in the log. */
MUST_CHECK int rebuild_catalog(struct survey *survey);

MUST_CHECK int salvage_files(struct survey *survey);

/* Leaves the log's records in memstores. */
MUST_CHECK int salvage_log(struct survey *survey);
