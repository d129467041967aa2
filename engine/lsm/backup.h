#pragma once

#include "engine/store.h"

MUST_CHECK int lsm_backup(struct store *store, const char *path, struct backup_report *report,
                          struct call *call);
