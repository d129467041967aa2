/* A survey is one check or repair of a directory. A check is a repair that writes nothing. */
#pragma once

#include "engine/lsm/catalog/closed_directory.h"
#include "engine/lsm/offline/offline.h"

struct survey {
    struct closed_directory *directory;
    bool repairing;
    const struct finding_sink *sink;
    struct verdict *verdict;
    struct buffer line;    /* The text of the finding that is being written. */
    struct buffer report;  /* All the lines so far. */
    struct buffer damaged; /* The files to keep in the archive, as an array of struct file_name. */
    bool lost_manifest;
    uint64_t last_record;
    struct call call;
};

/* Reports a finding whose text has been put in `line`. */
void survey_tell(struct survey *survey, struct finding finding);

void survey_damage(struct survey *survey, const char *name, const char *format, ...) PRINTF_LIKE(3);
void survey_remark(struct survey *survey, const char *format, ...) PRINTF_LIKE(2);

/* Adds the file to those that a repair archives. Returns false if it was on the list already. */
bool survey_keep(struct survey *survey, const char *name);

/* Reports lost cells: the column `qualifier` of the first row or, if `qualifier` is NULL, any cells in
 * `rows`. `consequence` is appended to the message. */
void survey_loss(struct survey *survey, const struct table *table, uint64_t family_id, struct key_range rows,
                 const struct slice *qualifier, const char *consequence);

/* ---- For the text of findings and dumps ---- */

void survey_format_rows(struct buffer *out, struct key_range rows);
void survey_format_time(struct buffer *out, int64_t ms);

/* ---- The steps. Each leaves the catalog as a repair would commit it. ---- */

/* Makes a catalog when both manifests are lost, with a table for each store file and for each family in the
 * log. */
MUST_CHECK int rebuild_catalog(struct survey *survey);

MUST_CHECK int salvage_files(struct survey *survey);

/* Replays the log's intact records into memstores. */
MUST_CHECK int salvage_log(struct survey *survey);
