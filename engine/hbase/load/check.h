/* Checking a load against what the table holds, before any of it is written. */
#pragma once

#include "engine/hbase/load/cell_file.h"
#include "engine/hbase/locate/schema_cache.h"

/* Refuses more versions of a column than its family keeps, and the versions that probe.h has refusals for.
 * Adds to `markers` a delete for what the cells push out, where a TTL would later let that return.
 * `timestamp` is the earliest of the cells, or negative if they have their own. Unless `outliving` is NULL,
 * it gets a delete for the versions that would show again when a cell expires. */
MUST_CHECK int vet_load(struct job *job, const struct table_rules *rules, const struct spool *cells,
                        int64_t timestamp, struct spool *markers, struct spool *outliving);

/* Refuses the cells or markers of a spool if one is for a column that has a visibility label. */
MUST_CHECK int vet_labels(struct job *job, const struct table_rules *rules, const struct spool *changes);

/* Where the schema is hidden, those markers are only suspects. After the load, this leaves the real ones. */
MUST_CHECK int vet_suspects(struct job *job, const struct table_rules *rules, struct spool *markers);
