#include "engine/lsm/offline/log_walk.h"

#include "engine/lsm/offline/frame_walk.h"

int log_walk_open(struct log_walk *walk, struct disk *disk, uint64_t first_sequence, struct error *err)
{
    *walk = (struct log_walk){0};
    const int rc = read_whole_leniently(disk, log_file_name(first_sequence).text, &walk->content, err);
    return rc < 0
               ? rc
               : segment_reader_init(&walk->reader, disk, first_sequence, buffer_slice(&walk->content), err);
}

void log_walk_close(struct log_walk *walk)
{
    buffer_free(&walk->content);
}

static bool parse_payload(struct slice payload, struct log_record *record)
{
    struct reader in = reader_of(payload);
    record->payload = payload;
    record->time = (int64_t)read_at_most(&in, NEVER / 2);
    record->edits = slice_at(in.at, reader_left(&in));
    struct record_edit edit = {0};
    do {
        if (!record_read_edit(&in, record->time, &edit))
            return false;
    } while (reader_left(&in) > 0);
    return true;
}

/* Moves the reader to `in` if a record starts there whose number is plausible for the bytes skipped. The
 * number is derived from the checksum, and any four bytes would give some number, so the record's edits must
 * also be well-formed. */
static bool resume_at(struct segment_reader *reader, struct reader in, uint64_t stop)
{
    const struct reader start = in;
    const uint32_t stored = read_u32(&in);
    const uint8_t *checked = in.at;
    struct log_record record;
    if (!parse_payload(read_bytes(&in, read_u32(&in)), &record))
        return false;
    const uint32_t place = checksum_place(slice_at(checked, (size_t)(in.at - checked)), stored);
    const uint64_t lost = (uint32_t)(place - reader->next_sequence);
    if (lost > (size_t)(start.at - reader->in.at) / RECORD_HEADER_BYTES ||
        reader->next_sequence + lost >= stop)
        return false;
    reader->in = start;
    reader->next_sequence += lost;
    return true;
}

static bool skip_damage(struct segment_reader *reader, uint64_t stop)
{
    /* The damaged record's own length is tried first, since a search would also look inside its values, which
     * may hold a copy of a log. */
    struct reader after = reader->in;
    read_u32(&after);
    read_bytes(&after, read_u32(&after));
    if (resume_at(reader, after, MIN(stop, reader->next_sequence + 2)))
        return true;
    for (struct reader in = reader->in; reader_left(&in) > 0;) {
        read_u8(&in);
        if (resume_at(reader, in, stop))
            return true;
    }
    return false;
}

bool log_walk_next(struct log_walk *walk, uint64_t stop, uint64_t synced, struct log_record *record)
{
    struct segment_reader *reader = &walk->reader;
    record->follows_stray_bytes = false;
    while (reader->next_sequence < stop) {
        struct slice payload;
        record->sequence = reader->next_sequence;
        if (segment_read_record(reader, &payload)) {
            if (parse_payload(payload, record))
                return true;
            walk->last_malformed = record->sequence;
        } else if (record->sequence > synced || !skip_damage(reader, stop)) {
            break;
        } else {
            record->follows_stray_bytes = reader->next_sequence == record->sequence;
        }
    }
    return false;
}
