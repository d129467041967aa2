/* Replays the log past its holes. A record holds final timestamps and values, so it does not depend on
 * earlier records. Only an append does (replay.h). */
#include <inttypes.h>

#include "engine/lsm/offline/log_walk.h"
#include "engine/lsm/offline/survey.h"
#include "engine/lsm/open/replay.h"
#include "engine/model/column_set.h"

struct log_salvage {
    struct replay replay;
    struct survey *survey;
    struct buffer firsts; /* The first record number of each segment. */
    uint64_t synced;
    uint64_t next; /* The record that should come next. */
    uint64_t segment;
    int64_t last_time; /* The time of the last intact record, or 0. */
    bool has_holes;
    /* The lost appends of these columns were reported already. A family id and a row stand for the family. */
    struct column_set dropped;
    struct buffer key;
};

static uint64_t segment_stop(const struct log_salvage *log, size_t at)
{
    return at + 1 < BUFFER_COUNT(&log->firsts, uint64_t) ? BUFFER_ITEMS(&log->firsts, uint64_t)[at + 1]
                                                         : UINT64_MAX;
}

/* ---- Saying what is lost ---- */

/* Returns 1 the first time that it is asked about a column, and then 0. */
static int is_first_report(struct log_salvage *log, const struct record_edit *edit, struct error *err)
{
    buffer_clear(&log->key);
    add_varint(&log->key, edit->family_id);
    buffer_add(&log->key, edit->row);
    if (log->key.failed)
        return error_no_memory(err);
    const size_t before = column_set_count(&log->dropped);
    const int rc = column_set_add(&log->dropped, buffer_slice(&log->key), edit->qualifier, err);
    return rc < 0 ? rc : column_set_count(&log->dropped) > before;
}

static int drop_append(struct replay *replay, const struct record_edit *edit, struct error *err)
{
    struct log_salvage *log = CONTAINER_OF(replay, struct log_salvage, replay);
    int rc = is_first_report(log, edit, err);
    if (rc <= 0)
        return rc;
    if (!log->has_holes)
        survey_damage(log->survey, log_file_name(log->segment).text, "an append has no value to build on");
    struct arena arena = {0};
    const struct key_range row = {edit->row, key_successor(edit->row, &arena)};
    const struct table_list *tables = &log->survey->directory->catalog->tables;
    rc = arena_check(&arena, err);
    for (size_t i = 0; rc == 0 && i < tables->count; i++)
        survey_loss(log->survey, tables->items[i], edit->family_id, row, &edit->qualifier,
                    ": later appends to it, since the value before them is in doubt");
    arena_free(&arena);
    return rc;
}

/* Reports that the records from `log->next` to `last` are lost. `until` is the time of the following record,
 * or 0. */
static void tell_hole(struct log_salvage *log, uint64_t last, int64_t until)
{
    struct survey *survey = log->survey;
    survey_damage(survey, log_file_name(log->segment).text, "record %" PRIu64 " is unreadable or missing",
                  log->next);
    buffer_printf(&survey->line, "lost: %" PRIu64 " change(s), the log's records %" PRIu64 " to %" PRIu64,
                  last + 1 - log->next, log->next, last);
    if (log->last_time > 0) {
        buffer_add_text(&survey->line, ", from ");
        survey_format_time(&survey->line, log->last_time);
    }
    if (until > 0) {
        buffer_add_text(&survey->line, ", until ");
        survey_format_time(&survey->line, until);
    }
    buffer_add_text(&survey->line, "; what they replaced or deleted, in any table, may show again");
    survey_tell(survey, (struct finding){
                            .kind = FINDING_LOST_RECORDS, .first_record = log->next, .last_record = last});
    log->has_holes = true;
    log->replay.last_doubtful_edit = log->replay.last_edit_number;
    log->next = last + 1;
}

/* ---- Reading ---- */

static int read_watermark(struct log_salvage *log, size_t at, struct error *err)
{
    struct log_walk walk;
    const int rc =
        log_walk_open(&walk, &log->survey->directory->disk, BUFFER_ITEMS(&log->firsts, uint64_t)[at], err);
    log->synced = MAX(log->synced, walk.reader.synced);
    log_walk_close(&walk);
    return rc;
}

/* Reads the next record. A torn write never leaves a correct checksum, so a malformed record with a correct
 * checksum is treated as synced, and therefore as damage. */
static bool next_record(struct log_salvage *log, struct log_walk *walk, uint64_t stop,
                        struct log_record *record)
{
    const bool continues = walk->reader.next_sequence <= MAX(log->next, log->synced + 1);
    /* Search past damage only while a synced record is still needed, or if the manifest is lost. */
    const uint64_t searched = log->next <= log->synced || log->survey->lost_manifest ? log->synced : 0;
    const bool found = log_walk_next(walk, stop, searched, record);
    if (continues)
        log->synced = MAX(log->synced, walk->last_malformed);
    return found;
}

static int take_record(struct log_salvage *log, uint64_t first, const struct log_record *record,
                       struct error *err)
{
    if (record->sequence > log->next)
        tell_hole(log, record->sequence - 1, record->time);
    log->segment = first;
    log->next++;
    log->last_time = record->time;
    log->survey->verdict->records++;
    return replay_record(&log->replay, record->sequence, record->payload, err);
}

static int read_segment(struct log_salvage *log, size_t at, struct error *err)
{
    const uint64_t first = BUFFER_ITEMS(&log->firsts, uint64_t)[at];
    struct log_walk walk;
    int rc = log_walk_open(&walk, &log->survey->directory->disk, first, err);
    if (rc == 0 && !walk.reader.has_sound_header && MAX(first, log->next) <= log->synced)
        survey_damage(log->survey, log_file_name(first).text, "its header fails its checks");
    if (first <= log->next)
        log->segment = first;

    struct log_record record;
    for (uint64_t expected = first; rc == 0 && next_record(log, &walk, segment_stop(log, at), &record);
         expected = record.sequence + 1) {
        if (record.sequence > log->next && log->next > log->synced)
            break;
        if (record.sequence > expected && record.sequence <= log->next)
            survey_damage(log->survey, log_file_name(first).text,
                          "record %" PRIu64 " is unreadable, but is no longer needed", expected);
        if (record.follows_stray_bytes)
            survey_damage(log->survey, log_file_name(first).text, "stray bytes lie before record %" PRIu64,
                          record.sequence);
        if (record.sequence >= log->next)
            rc = take_record(log, first, &record, err);
    }
    log_walk_close(&walk);
    return rc;
}

static int read_segments(struct log_salvage *log, struct error *err)
{
    const size_t count = BUFFER_COUNT(&log->firsts, uint64_t);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = segment_stop(log, i) > log->next ? read_watermark(log, i, err) : 0;
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = segment_stop(log, i) > log->next ? read_segment(log, i, err) : 0;
    if (rc == 0 && log->next <= log->synced)
        tell_hole(log, log->synced, 0);
    /* The segments are kept, so that a user can still read the dropped appends in them. */
    for (size_t i = 0; log->has_holes && i < count; i++)
        survey_keep(log->survey, log_file_name(BUFFER_ITEMS(&log->firsts, uint64_t)[i]).text);
    return rc;
}

static int add_memstores(struct survey *survey)
{
    const struct table_list *tables = &survey->directory->catalog->tables;
    for (size_t i = 0; i < tables->count; i++)
        for (size_t j = 0; j < tables->items[i]->family_count; j++)
            if (!(tables->items[i]->families[j].active = memstore_new(NULL)))
                return error_no_memory(&survey->call.error);
    return 0;
}

int salvage_log(struct survey *survey)
{
    struct closed_directory *directory = survey->directory;
    struct error *err = &survey->call.error;
    struct log_salvage log = {
        .replay = {.time = directory->manifest.time, .drop_append = drop_append},
        .survey = survey,
        .synced = directory->manifest.synced,
        .next = directory->manifest.first_needed,
        .segment = directory->manifest.first_needed,
    };
    int rc = add_memstores(survey);
    if (rc == 0)
        rc = replay_begin(&log.replay, directory->catalog, err);
    if (rc == 0)
        rc = disk_list(&directory->disk, LOG_ENDING, &log.firsts, err);
    if (rc == 0)
        rc = read_segments(&log, err);
    directory->manifest.time = log.replay.time;
    survey->last_record = log.next - 1;
    replay_free(&log.replay);
    column_set_free(&log.dropped);
    buffer_free(&log.firsts);
    buffer_free(&log.key);
    return rc;
}
