/* Checks, repairs and prints the files of a data directory that is not mounted. With a NULL `env`, these
 * functions work on the machine's own files. */
#pragma once

#include <sys/types.h>

#include "engine/base/error.h"
#include "engine/base/system/env.h"
#include "engine/model/selection.h"

enum finding_kind {
    FINDING_DAMAGE,       /* Says where a file is damaged. */
    FINDING_LOST_CELLS,   /* A family has lost cells in some rows. */
    FINDING_LOST_RECORDS, /* Log records are lost, and nobody can tell what they changed. */
    FINDING_LOST_CATALOG, /* Both manifests are lost. */
    FINDING_REMARK,
};

/* A finding is valid only during the call that receives it. */
struct finding {
    enum finding_kind kind;
    const char *text; /* The whole finding as one line. */

    const char *table;
    const char *snapshot; /* NULL if the loss is in the table itself. */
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
    uint64_t files;    /* Counts the store files that were read. */
    uint64_t versions; /* Counts the intact versions in store files. */
    uint64_t records;  /* Counts the intact records in the log. */
    uint64_t damaged_files;
    bool has_losses;
    /* After a repair, this names the subdirectory with the damaged files and the findings. */
    char kept_in[32];
};

/* Reads all files, changes nothing, and reports exactly what a repair would find. Finding damage does not
 * make the call fail. */
MUST_CHECK int offline_check(const char *path, const struct env *env, const struct finding_sink *sink,
                             struct verdict *verdict, struct error *err);

/* Replaces damaged files by their intact content, in one durable step. An undamaged store is untouched. */
MUST_CHECK int offline_repair(const char *path, const struct env *env, const struct finding_sink *sink,
                              struct verdict *verdict, struct error *err);

/* Finds the user who mounts the store: the owner of the manifest, who may differ from the directory's owner.
 * Returns false if there is no manifest. */
bool offline_find_owner(const char *path, uid_t *owner);

/* Receives text, and may end the dump with a negative errno. */
struct dump_sink {
    int (*write)(void *context, struct slice text, struct error *err);
    void *context;
};

/* Prints a log segment, a store file or a manifest, which it tells apart by their names. For a damaged file
 * it prints what is intact, and then fails with EBADMSG. */
MUST_CHECK int offline_dump(const char *path, const struct env *env, const struct dump_sink *sink,
                            struct error *err);
