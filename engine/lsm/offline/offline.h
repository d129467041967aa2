/* Checking, repairing and printing the files of a data directory that is not mounted. With a NULL `env` these
 * work on the machine's own files. */
#pragma once

#include <sys/types.h>

#include "engine/base/error.h"
#include "engine/base/system/env.h"
#include "engine/model/selection.h"

enum finding_kind {
    FINDING_DAMAGE,       /* where a file is damaged */
    FINDING_LOST_CELLS,   /* of a family, in some rows */
    FINDING_LOST_RECORDS, /* of the log; nobody can tell what they changed */
    FINDING_LOST_CATALOG, /* both manifests */
    FINDING_REMARK,
};

/* It lasts for the listener's call. */
struct finding {
    enum finding_kind kind;
    const char *text; /* one line that says all of it */

    const char *table;
    const char *snapshot; /* NULL for the table itself */
    struct slice family;
    struct key_range rows;

    uint64_t first_record;
    uint64_t last_record;
};

struct finding_sink {
    void (*receive)(void *context, const struct finding *finding);
    void *context;
};

struct verdict {
    uint64_t files;    /* store files that were read */
    uint64_t versions; /* that were sound in them */
    uint64_t records;  /* that were sound in the log */
    uint64_t damaged_files;
    bool has_losses;
    char kept_in[32]; /* after a repair: the subdirectory with the damaged files and the findings */
};

/* Reads everything, changes nothing, and finds just what a repair would. Damage is no failure. */
MUST_CHECK int offline_check(const char *path, const struct env *env, const struct finding_sink *sink,
                             struct verdict *verdict, struct error *err);

/* Replaces the damaged files by what is sound in them, in one durable step. A sound store is left alone. */
MUST_CHECK int offline_repair(const char *path, const struct env *env, const struct finding_sink *sink,
                              struct verdict *verdict, struct error *err);

/* Finds the user who mounts the store, which is the owner of its manifest and need not be the directory's.
 * Returns false if there is no manifest. */
bool offline_find_owner(const char *path, uid_t *owner);

/* Receives text, and may end the dump with a negative errno. */
struct dump_sink {
    int (*write)(void *context, struct slice text, struct error *err);
    void *context;
};

/* Describes a log segment, a store file or a manifest, which it tells by their names. Of a damaged one it
 * gives what is sound, and then fails with EBADMSG. */
MUST_CHECK int offline_dump(const char *path, const struct env *env, const struct dump_sink *sink,
                            struct error *err);
