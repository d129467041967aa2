#include "engine/lsm/log/wal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "engine/lsm/disk/lock.h"
#include "engine/lsm/log/wal_segment.h"

/* Segments grow with the log, so that a quiet store takes little disk and a busy one makes few files. */
#define SMALLEST_SEGMENT_BYTES (256 * KIB)
#define LARGEST_SEGMENT_BYTES (8 * MIB)

struct segment {
    uint64_t first;
    uint64_t last; /* UINT64_MAX until the segment ends. */
    size_t size;
    struct descriptor descriptor; /* It stays open until the segment has ended and is synced. */
    bool name_synced;
    bool mapped; /* If false, `wal.map` is heap memory, and each change must also be written to the file. */
    struct segment *prev, *next;
};

struct wal {
    struct disk *disk;
    _Atomic uint64_t last;
    _Atomic uint64_t synced;
    _Atomic uint64_t bytes;
    _Atomic uint64_t sync_count;
    size_t used; /* This much of the current segment is used. Only the appending thread reads it. */

    /* The lock guards the fields below. Only the appending thread changes `present` and `map`, so it reads
     * them without the lock. */
    pthread_mutex_t lock;
    struct segment *present;
    uint8_t *map;
    struct segment *segments; /* The oldest comes first. */
    bool syncing;
    pthread_cond_t sync_ended;
    unsigned waiters;
    unsigned waking; /* Counts the waiters whose sync has ended, and who have not woken yet. */
    pthread_cond_t all_awake;
};

uint64_t wal_last(const struct wal *wal)
{
    return atomic_load(&wal->last);
}

uint64_t wal_synced(const struct wal *wal)
{
    return atomic_load(&wal->synced);
}

uint64_t wal_bytes(const struct wal *wal)
{
    return atomic_load_explicit(&wal->bytes, memory_order_relaxed);
}

uint64_t wal_sync_count(const struct wal *wal)
{
    return atomic_load(&wal->sync_count);
}

/* ---- Appending ---- */

static void release_map(struct wal *wal, uint8_t *map, size_t size, bool mapped)
{
    if (mapped)
        wal->disk->env->unmap(wal->disk->env, map, size);
    else
        free(map);
}

void wal_seal(struct wal *wal)
{
    struct segment *segment = wal->present;
    uint8_t *map = wal->map;
    if (!segment)
        return;
    const size_t size = segment->size;
    const bool mapped = segment->mapped;
    pthread_mutex_lock(&wal->lock);
    segment->last = wal_last(wal);
    wal->present = NULL;
    wal->map = NULL;
    pthread_mutex_unlock(&wal->lock);
    release_map(wal, map, size, mapped);
}

static int allocate_segment(struct wal *wal, struct segment *segment, size_t needed, struct error *err)
{
    const struct env *env = wal->disk->env;
    const size_t least = MAX(needed, SMALLEST_SEGMENT_BYTES);
    segment->size = MIN(wal_bytes(wal), LARGEST_SEGMENT_BYTES);

    /* Allocate a large segment only if the disk has plenty of space, so that flushes still fit. Call the env
     * directly, so that a refusal by a quota does not draw on the reserve. */
    struct statvfs space;
    if (segment->size > least && env->space(env, wal->disk->path, &space) == 0 &&
        space.f_bavail * space.f_frsize > 16 * LARGEST_SEGMENT_BYTES) {
        if (env->allocate(env, segment->descriptor.fd, segment->size) == 0)
            return 0;
        env->truncate(env, segment->descriptor.fd, 0);
    }
    segment->size = least;
    return descriptor_allocate(&segment->descriptor, least, err);
}

/* Maps a new segment, and writes its header. */
static int map_segment(struct wal *wal, struct segment *segment, uint8_t **map, struct error *err)
{
    const struct env *env = wal->disk->env;
    int rc = env->map(env, segment->descriptor.fd, segment->size, map);
    if (rc < 0 && rc != -ENODEV)
        return error_system(err, rc, "cannot map %s/%s", wal->disk->path, segment->descriptor.name.text);
    segment->mapped = rc == 0;
    if (!segment->mapped)
        *map = malloc(segment->size);
    if (!*map)
        return error_no_memory(err);
    memset(*map, 0, SEGMENT_HEADER_BYTES);
    put_u32(put_u32(slice_write(*map, slice_of(SEGMENT_MAGIC)), SEGMENT_VERSION), ~(uint32_t)SEGMENT_VERSION);
    rc = segment->mapped
             ? 0
             : descriptor_write(&segment->descriptor, 0, slice_at(*map, SEGMENT_HEADER_BYTES), err);
    if (rc < 0)
        free(*map);
    return rc;
}

static int create_segment(struct wal *wal, struct segment *segment, size_t needed, uint8_t **map,
                          struct error *err)
{
    const struct file_name name = log_file_name(segment->first);
    int rc = descriptor_open(&segment->descriptor, wal->disk, name.text, ENV_CREATE, err);
    if (rc < 0)
        return rc;
    rc = allocate_segment(wal, segment, needed, err);
    if (rc == 0)
        rc = map_segment(wal, segment, map, err);
    if (rc < 0) {
        descriptor_close(&segment->descriptor);
        disk_discard(wal->disk, name.text);
    }
    return rc;
}

static int start_segment(struct wal *wal, size_t record_bytes, struct error *err)
{
    struct segment *segment = malloc(sizeof *segment);
    if (!segment)
        return error_no_memory(err);
    *segment = (struct segment){.first = wal_last(wal) + 1, .last = UINT64_MAX};
    uint8_t *map = NULL;
    const int rc = create_segment(wal, segment, SEGMENT_HEADER_BYTES + record_bytes, &map, err);
    if (rc < 0) {
        free(segment);
        return rc;
    }
    wal_seal(wal);
    atomic_fetch_add(&wal->bytes, segment->size);
    pthread_mutex_lock(&wal->lock);
    DL_APPEND(wal->segments, segment);
    wal->present = segment;
    wal->map = map;
    pthread_mutex_unlock(&wal->lock);
    wal->used = SEGMENT_HEADER_BYTES;
    return 0;
}

int wal_reserve(struct wal *wal, size_t len, uint8_t **payload, struct error *err)
{
    const size_t record_bytes = RECORD_HEADER_BYTES + len;
    if (!wal->present || record_bytes > wal->present->size - wal->used) {
        const int rc = start_segment(wal, record_bytes, err);
        if (rc < 0)
            return rc;
    }
    *payload = wal->map + wal->used + RECORD_HEADER_BYTES;
    return 0;
}

static void free_segment(struct wal *wal, struct segment *segment)
{
    atomic_fetch_sub(&wal->bytes, segment->size);
    descriptor_close(&segment->descriptor);
    free(segment);
}

/* Removes a segment whose first record could not be written. The next segment gets the same file name, so
 * trimming the empty segment later would delete the new segment's file. */
static void drop_empty_segment(struct wal *wal)
{
    struct segment *segment = wal->present;
    uint8_t *map = wal->map;
    pthread_mutex_lock(&wal->lock);
    DL_DELETE(wal->segments, segment);
    wal->present = NULL;
    wal->map = NULL;
    pthread_mutex_unlock(&wal->lock);
    release_map(wal, map, segment->size, segment->mapped);
    disk_discard(wal->disk, segment->descriptor.name.text);
    free_segment(wal, segment);
}

int wal_commit(struct wal *wal, size_t len, struct error *err)
{
    const uint64_t sequence = atomic_load_explicit(&wal->last, memory_order_relaxed) + 1;
    uint8_t *record = wal->map + wal->used;
    uint8_t *checked = record + sizeof(uint32_t);
    put_u32(checked, (uint32_t)len);
    put_u32(record, checksum(slice_at(checked, sizeof(uint32_t) + len), sequence));
    if (!wal->present->mapped) {
        const int rc = descriptor_write(&wal->present->descriptor, wal->used,
                                        slice_at(record, RECORD_HEADER_BYTES + len), err);
        if (rc < 0 && wal->used == SEGMENT_HEADER_BYTES)
            drop_empty_segment(wal);
        if (rc < 0)
            return rc;
    }
    wal->used += RECORD_HEADER_BYTES + len;
    atomic_store_explicit(&wal->last, sequence, memory_order_release);
    return 0;
}

/* ---- Syncing ---- */

/* The watermark is allowed to lag, so a failure to write it does no harm. */
static void set_watermark_locked(struct wal *wal, uint64_t synced)
{
    const struct env *env = wal->disk->env;
    const uint64_t watermark = segment_watermark(wal->present->first, synced);
    if (wal->present->mapped)
        atomic_store((_Atomic uint64_t *)(void *)(wal->map + SEGMENT_WATERMARK_AT), watermark);
    else
        env->write(env, wal->present->descriptor.fd, SEGMENT_WATERMARK_AT,
                   slice_at(&watermark, sizeof watermark));
}

static void note_synced_locked(struct wal *wal, uint64_t synced)
{
    atomic_store(&wal->synced, synced);
    atomic_fetch_add(&wal->sync_count, 1);
    for (struct segment *segment = wal->segments; segment && segment->last <= synced; segment = segment->next)
        descriptor_close(&segment->descriptor);
    if (wal->present && synced + 1 >= wal->present->first)
        set_watermark_locked(wal, synced);
}

/* Syncs all committed records. The lock is dropped during each system call, and `syncing` keeps wal_trim from
 * removing segments meanwhile. */
static int lead_sync_locked(struct wal *wal, struct error *err)
{
    const uint64_t synced = wal_synced(wal);
    const uint64_t target = wal_last(wal);
    bool new_names = false;
    int rc = 0;
    for (struct segment *segment = wal->segments; rc == 0 && segment && segment->first <= target;
         segment = segment->next) {
        if (segment->last <= synced)
            continue;
        new_names = new_names || !segment->name_synced;
        segment->name_synced = true;
        pthread_mutex_unlock(&wal->lock);
        rc = descriptor_sync(&segment->descriptor, err);
        pthread_mutex_lock(&wal->lock);
    }
    if (rc == 0 && new_names) {
        pthread_mutex_unlock(&wal->lock);
        rc = disk_sync_names(wal->disk, err);
        pthread_mutex_lock(&wal->lock);
    }
    if (rc == 0)
        note_synced_locked(wal, target);
    return rc;
}

static void await_sync_locked(struct wal *wal)
{
    wal->waiters++;
    pthread_cond_wait(&wal->sync_ended, &wal->lock);
    wal->waiters--;
    if (wal->waking > 0 && --wal->waking == 0)
        pthread_cond_signal(&wal->all_awake);
}

int wal_sync(struct wal *wal, uint64_t sequence, struct error *err)
{
    int rc = 0;
    pthread_mutex_lock(&wal->lock);
    while (rc == 0 && wal_synced(wal) < sequence) {
        if (wal->syncing) {
            await_sync_locked(wal);
        } else if (disk_check_writable(wal->disk, err) < 0) {
            rc = err->code = -EIO;
        } else {
            wal->syncing = true;
            /* Wait until the waiters of the previous sync have woken, since they are likely to write again
             * and can share this sync. Otherwise each sync would serve only half of the writers. */
            while (wal->waking > 0)
                pthread_cond_wait(&wal->all_awake, &wal->lock);
            rc = lead_sync_locked(wal, err);
            wal->syncing = false;
            wal->waking = wal->waiters;
            pthread_cond_broadcast(&wal->sync_ended);
        }
    }
    pthread_mutex_unlock(&wal->lock);
    return rc;
}

void wal_trim(struct wal *wal, uint64_t first_needed)
{
    for (;;) {
        pthread_mutex_lock(&wal->lock);
        struct segment *oldest = wal->segments;
        const bool needless = oldest && oldest->last < first_needed && oldest->last <= wal_synced(wal);
        while (needless && wal->syncing)
            await_sync_locked(wal);
        if (needless)
            DL_DELETE(wal->segments, oldest);
        pthread_mutex_unlock(&wal->lock);
        if (!needless)
            return;
        disk_discard(wal->disk, log_file_name(oldest->first).text);
        free_segment(wal, oldest);
    }
}

void wal_close(struct wal *wal)
{
    if (!wal)
        return;
    wal_seal(wal);
    while (wal->segments) {
        struct segment *segment = wal->segments;
        wal->segments = segment->next;
        free_segment(wal, segment);
    }
    pthread_cond_destroy(&wal->sync_ended);
    pthread_cond_destroy(&wal->all_awake);
    free(wal);
}

/* ---- Recovery ---- */

struct recovery {
    const struct wal_replay *replay;
    uint64_t next; /* The record that must come next. */
    uint64_t synced;
    struct buffer content;
};

static int read_segment(struct wal *wal, struct recovery *recovery, const struct segment *segment,
                        struct segment_reader *reader, struct error *err)
{
    const int rc = disk_read_whole(wal->disk, log_file_name(segment->first).text, &recovery->content, err);
    return rc < 0 ? rc
                  : segment_reader_init(reader, wal->disk, segment->first, buffer_slice(&recovery->content),
                                        err);
}

/* Applies the segment's records from `recovery->next` up to but not including `stop`, which is the first
 * record of the next segment. */
static int replay_segment(struct wal *wal, struct recovery *recovery, struct segment *segment, uint64_t stop,
                          struct error *err)
{
    const struct file_name name = log_file_name(segment->first);
    struct segment_reader reader;
    int rc = read_segment(wal, recovery, segment, &reader, err);
    if (rc < 0)
        return rc;
    segment->size = recovery->content.len;
    recovery->synced = MAX(recovery->synced, reader.synced);

    struct slice payload;
    while (rc == 0 && reader.next_sequence <= recovery->next && reader.next_sequence < stop &&
           segment_read_record(&reader, &payload)) {
        if (reader.next_sequence <= recovery->next)
            continue;
        segment->last = recovery->next++;
        rc = recovery->replay->apply(recovery->replay->context, segment->last, payload, err);
    }
    return rc < 0 ? error_prefix(err, "%s/%s", wal->disk->path, name.text) : 0;
}

static int replay_segments(struct wal *wal, struct recovery *recovery, struct error *err)
{
    struct buffer list = {0};
    int rc = disk_list(wal->disk, LOG_ENDING, &list, err);
    const uint64_t *firsts = BUFFER_ITEMS(&list, uint64_t);
    const size_t count = BUFFER_COUNT(&list, uint64_t);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct segment *segment = malloc(sizeof *segment);
        if (!segment) {
            rc = error_no_memory(err);
            break;
        }
        *segment = (struct segment){.first = firsts[i], .descriptor.fd = -1, .name_synced = true};
        DL_APPEND(wal->segments, segment);
        const uint64_t stop = i + 1 < count ? firsts[i + 1] : UINT64_MAX;
        if (stop > recovery->next)
            rc = replay_segment(wal, recovery, segment, stop, err);
        atomic_fetch_add(&wal->bytes, segment->size);
    }
    buffer_free(&list);
    return rc;
}

static int report_gap(const struct wal *wal, const struct recovery *recovery, struct error *err)
{
    uint64_t first = recovery->next;
    for (const struct segment *segment = wal->segments; segment && segment->first <= recovery->next;
         segment = segment->next)
        first = segment->first;
    return disk_damage(wal->disk, log_file_name(first).text, err,
                       "record %" PRIu64
                       " is unreadable or missing, though the log was synced up to record %" PRIu64,
                       recovery->next, recovery->synced);
}

/* Writes the segment's unsynced records again, so that their pages are dirty. After a failed sync Linux keeps
 * the pages readable but marks them clean, so no later sync would write them. */
static int rewrite_unsynced(struct wal *wal, struct recovery *recovery, const struct segment *segment,
                            struct error *err)
{
    struct segment_reader reader;
    int rc = read_segment(wal, recovery, segment, &reader, err);
    if (rc < 0)
        return rc;
    const uint8_t *start = recovery->content.data;
    struct slice payload;
    while (reader.next_sequence <= segment->last) {
        if (!segment_read_record(&reader, &payload))
            return error_set(err, -EIO, "%s/%s changed while it was read", wal->disk->path,
                             segment->descriptor.name.text);
        if (reader.next_sequence <= recovery->synced + 1)
            start = reader.in.at;
    }
    return descriptor_write(&segment->descriptor, (uint64_t)(start - recovery->content.data),
                            slice_at(start, (size_t)(reader.in.at - start)), err);
}

static int sync_replayed(struct wal *wal, struct recovery *recovery, struct segment *segment,
                         struct error *err)
{
    int rc =
        descriptor_open(&segment->descriptor, wal->disk, log_file_name(segment->first).text, ENV_UPDATE, err);
    if (rc == 0)
        rc = rewrite_unsynced(wal, recovery, segment, err);
    if (rc == 0)
        rc = descriptor_sync(&segment->descriptor, err);
    descriptor_close(&segment->descriptor);
    return rc;
}

static int remove_segment(struct wal *wal, struct segment *segment, struct error *err)
{
    const int rc = disk_remove(wal->disk, log_file_name(segment->first).text, err);
    DL_DELETE(wal->segments, segment);
    free_segment(wal, segment);
    return rc;
}

/* Syncs the replayed records, which after a crash of the process may be only in the page cache. Also removes
 * unused segments: any segment past a torn tail must be durably deleted before its record numbers are used
 * again. */
static int make_durable(struct wal *wal, struct recovery *recovery, struct error *err)
{
    if (!wal->segments)
        return 0;
    int rc = 0;
    for (struct segment *segment = wal->segments, *next; rc == 0 && segment; segment = next) {
        next = segment->next;
        if (segment->last == 0)
            rc = remove_segment(wal, segment, err);
        else if (segment->last > recovery->synced)
            rc = sync_replayed(wal, recovery, segment, err);
    }
    return rc < 0 ? rc : disk_sync_names(wal->disk, err);
}

int wal_open(struct disk *disk, const struct wal_replay *replay, struct wal **out, struct error *err)
{
    struct wal *wal = malloc(sizeof *wal);
    if (!wal)
        return error_no_memory(err);
    *wal = (struct wal){.disk = disk, .lock = PLAIN_LOCK};
    pthread_cond_init(&wal->sync_ended, NULL);
    pthread_cond_init(&wal->all_awake, NULL);

    struct recovery recovery = {.replay = replay, .next = replay->first_needed, .synced = replay->synced};
    int rc = replay_segments(wal, &recovery, err);
    if (rc == 0 && recovery.next <= recovery.synced)
        rc = report_gap(wal, &recovery, err);
    if (rc == 0 && !disk->read_only)
        rc = make_durable(wal, &recovery, err);
    buffer_free(&recovery.content);
    if (rc < 0) {
        wal_close(wal);
        return rc;
    }
    atomic_store(&wal->last, recovery.next - 1);
    atomic_store(&wal->synced, recovery.next - 1);
    *out = wal;
    return 0;
}
