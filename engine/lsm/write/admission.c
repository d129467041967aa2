/* An admission checks, when a file is opened or written, that its cell can be stored later, and sets disk
 * space aside for it. */
#include "engine/base/escape.h"
#include "engine/lsm/state/ops.h"
#include "engine/lsm/write/apply.h"
#include "engine/lsm/write/backpressure.h"
#include "engine/lsm/write/exclusive_create.h"
#include "engine/lsm/write/write.h"

static int check_absent_locked(struct lsm *lsm, struct table *table, const struct place *place,
                               struct error *err)
{
    const struct mutation probe = {.row = place->row,
                                   .condition = {.kind = CONDITION_ABSENT, .column = place->column},
                                   .admitted = true};
    struct transaction transaction = transaction_begin_locked(lsm, lsm_now(lsm), false);
    const int rc = apply_mutation(&transaction, table, &probe, err);
    if (rc != -ECANCELED)
        return rc;
    return error_set(err, -EEXIST, "%s:%s already exists", SHOWN(place->column.family),
                     SHOWN(place->column.qualifier));
}

static int note_creation_locked(struct lsm *lsm, const struct family *family, const struct place *place,
                                struct admission *admission, struct error *err)
{
    uint64_t *hash = buffer_push(&lsm->writer.creations, sizeof *hash);
    lsm->writer.creations.failed = false;
    if (!hash)
        return error_no_memory(err);
    admission->creation = *hash = creation_hash(family, key_hash(place->row), place->column.qualifier);
    return 0;
}

static int admit_locked(struct lsm *lsm, const struct place *place, size_t bytes, bool exclusive,
                        struct admission *admission, struct error *err)
{
    struct table *table = NULL;
    const struct family *family;
    int rc = write_find_table_locked(lsm, place->table, &table, err);
    if (rc == 0)
        rc = table_need_family(table, place->column.family, &family, err);
    if (rc == 0 && exclusive)
        rc = check_absent_locked(lsm, table, place, err);
    if (rc == 0 && exclusive && admission->creation == 0)
        rc = note_creation_locked(lsm, family, place, admission, err);
    if (rc == 0)
        rc = backpressure_check_flushing_locked(lsm, err);
    if (rc < 0 || bytes <= admission->reserved_bytes)
        return rc;
    rc = backpressure_promise_disk_locked(lsm, bytes - admission->reserved_bytes, err);
    if (rc == 0)
        admission->reserved_bytes = bytes;
    return rc;
}

int lsm_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
              struct admission *admission, struct call *call)
{
    struct lsm *lsm = lsm_of(store);
    /* The size is rounded up to whole pages, so that the writes that follow an open seldom have to ask the
     * disk again. */
    const size_t bytes = roundup((1 + admission->other_cells) * (CELL_OVERHEAD + place->row.len) +
                                     admission->other_bytes + place->column.qualifier.len + value_bytes,
                                 4 * KIB);
    int rc = write_take_lock(lsm, call);
    if (rc < 0)
        return rc;
    rc = admit_locked(lsm, place, bytes, exclusive, admission, &call->error);
    pthread_mutex_unlock(&lsm->writer.lock);
    return rc;
}

void lsm_release(struct store *store, struct admission *admission)
{
    struct lsm *lsm = lsm_of(store);
    if (admission->creation != 0) {
        pthread_mutex_lock(&lsm->writer.lock);
        creation_remove(&lsm->writer.creations, admission->creation);
        pthread_mutex_unlock(&lsm->writer.lock);
    }
    backpressure_end_promise(lsm, admission->reserved_bytes);
    admission->reserved_bytes = admission->creation = 0;
}
