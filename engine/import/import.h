/* Loads a CSV, TSV or JSON Lines file into a table, all or nothing, in bounded memory. One thread at a time.
 * The calls may block, and do not heed `no_wait`. */
#pragma once

#include "engine/store/store.h"
#include "engine/terms/progress.h"

/* As scan_add_term, for the terms of an import. */
MUST_CHECK int import_add_term(struct buffer *terms, struct slice name, struct error *err);

struct importer;

/* The ending of `file_name` picks the format, unless a term does. Refuses a table that cannot be loaded. */
MUST_CHECK int importer_open(struct store *store, const char *table, const char *terms,
                             struct slice file_name, struct importer **out, struct call *call);

/* Takes the file's next bytes, cut anywhere. A bad line may be reported by a later call than the one that
 * brought it. After any failure, each further call fails alike. */
MUST_CHECK int importer_feed(struct importer *importer, struct slice bytes, struct call *call);

/* Ends the file and makes all of it visible. Call it once. */
MUST_CHECK int importer_commit(struct importer *importer, struct call *call);

/* After a commit, this has the closing message. */
void importer_progress(const struct importer *importer, struct progress *out);

/* Without a commit, nothing was changed. */
void importer_close(struct importer *importer);
