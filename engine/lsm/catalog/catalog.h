/* All namespaces, tables and snapshots at one moment. Like a table, it is changed by editing a copy. */
#pragma once

#include "engine/lsm/catalog/table.h"
#include "engine/store/store.h"

/* Each has a reference from the list. They are ordered by name; snapshots by their own. */
struct table_list {
    struct table **items;
    size_t count;
};

struct catalog {
    struct namespace_info *namespaces; /* ordered by name */
    size_t namespace_count;
    struct table_list tables;
    struct table_list snapshots;
    struct arena arena;
};

/* Both return NULL without memory. The copy shares the tables. */
struct catalog *catalog_new(void);
struct catalog *catalog_copy(const struct catalog *catalog);
void catalog_free(struct catalog *catalog);
void catalog_seal(struct catalog *catalog);

/* These return NULL if there is none. */
struct namespace_info *catalog_namespace(const struct catalog *catalog, struct slice name);
struct table *table_list_find(const struct table_list *list, const char *name);
struct table *catalog_table_by_id(const struct catalog *catalog, uint64_t id);

/* Counts through the tables and then the snapshots. Returns NULL past the last one. */
struct table *catalog_table_at(const struct catalog *catalog, size_t at);

/* These describe an absence. */
MUST_CHECK int catalog_need_namespace(const struct catalog *catalog, struct slice name, struct error *err);
MUST_CHECK int catalog_need_snapshot(const struct catalog *catalog, const char *name, struct table **snapshot,
                                     struct error *err);
MUST_CHECK int catalog_need_table(const struct catalog *catalog, const char *name, struct table **table,
                                  struct error *err);

MUST_CHECK int catalog_add_namespace(struct catalog *catalog, const struct namespace_info *namespace,
                                     struct error *err);
void catalog_remove_namespace(struct catalog *catalog, struct slice name);

/* Takes over a reference, also when it fails, and replaces any namesake. NULL counts as a lack of memory. */
MUST_CHECK int catalog_put(struct catalog *catalog, struct table *table, struct error *err);
void catalog_remove(struct catalog *catalog, const struct table *table);

/* Replaces `*table` by an unsealed copy, unless it is unsealed already. */
MUST_CHECK int catalog_edit(struct catalog *catalog, struct table **table, struct error *err);

/* Tells each file how much of it this catalog uses, which is now the durable one. The files that only
 * `before` used are then deleted with their last reference. */
void catalog_count_live_bytes(const struct catalog *catalog, const struct catalog *before);

/* Fills `files`, an array of struct file *, with each file once, by number. */
MUST_CHECK int catalog_files(const struct catalog *catalog, struct buffer *files, struct error *err);

/* In such an array; NULL if it is not there. */
struct file *files_find(const struct buffer *files, uint64_t number);

/* Frees such an array that has a reference to each file. */
void files_release(struct buffer *files);

MUST_CHECK int namespace_copy(struct namespace_info *to, const struct namespace_info *from,
                              struct arena *arena, struct error *err);
