/* Loads a CSV, TSV or JSON file into a table, all or nothing, in bounded memory. One thread at a time may use
 * an importer. The calls may block, and ignore `no_wait`. */
#pragma once

#include "engine/store/store.h"
#include "engine/terms/progress.h"

/* Adds a term of an import to the list in `terms`. Returns 1, 0 or an error, like scan_add_term. */
MUST_CHECK int import_add_term(struct buffer *terms, struct slice name, struct error *err);

struct importer;

/* Starts an import. The ending of `file_name` picks the format, unless format= is given. Fails if the table
 * cannot be loaded. */
MUST_CHECK int importer_open(struct store *store, const char *table, const char *terms,
                             struct slice file_name, struct importer **out, struct call *call);

/* Takes the file's next bytes, which may be cut anywhere. A bad line may be reported by a later call than the
 * one that brought it. After a failure, every further call fails in the same way. */
MUST_CHECK int importer_feed(struct importer *importer, struct slice bytes, struct call *call);

/* Ends the file and makes all of it visible. Call this only once. */
MUST_CHECK int importer_commit(struct importer *importer, struct call *call);

/* Says how far the import has come. After a commit, `out` also has the closing message. */
void importer_progress(const struct importer *importer, struct progress *out);

/* Frees the importer. Unless it was committed, the table is unchanged. */
void importer_close(struct importer *importer);
