/* The requests that only change the catalog. Each edits a draft, and its context is the struct admin. Where
 * that names a table which exists, the caller has a claim on it. */
#pragma once

#include "engine/lsm/state/catalog_commit.h"

catalog_edit_fn edit_create_namespace;
catalog_edit_fn edit_alter_namespace;
catalog_edit_fn edit_drop_namespace;
catalog_edit_fn edit_create_table;
catalog_edit_fn edit_table_state; /* enable or disable */
catalog_edit_fn edit_drop_table;
catalog_edit_fn edit_rename_table;
catalog_edit_fn edit_truncate_table;
catalog_edit_fn edit_snapshot;
catalog_edit_fn edit_clone_or_restore; /* clone or restore */
catalog_edit_fn edit_delete_snapshot;

/* Refuses an ENCRYPTION setting that `old`, which may be NULL, does not have already. */
MUST_CHECK int edit_check_encryption(const struct table_schema *new, const struct table_schema *old,
                                     struct error *err);
