#include "engine/lsm/log/wal_segment.h"

uint64_t segment_watermark(uint64_t first_sequence, uint64_t synced)
{
    uint8_t bytes[sizeof(uint64_t)];
    uint8_t *at = put_u32(bytes, (uint32_t)(synced + 1 - first_sequence));
    put_u32(at, checksum(slice_at(bytes, sizeof(uint32_t)), first_sequence));
    uint64_t watermark;
    memcpy(&watermark, bytes, sizeof watermark);
    return watermark;
}

int segment_reader_init(struct segment_reader *reader, const struct disk *disk, uint64_t first_sequence,
                        struct slice content, struct error *err)
{
    *reader = (struct segment_reader){.in = reader_of(content), .next_sequence = first_sequence};
    const bool has_magic = slice_is(read_bytes(&reader->in, strlen(SEGMENT_MAGIC)), SEGMENT_MAGIC);
    const uint32_t version = read_u32(&reader->in);
    const bool has_version = has_magic && read_u32(&reader->in) == ~version;

    reader->in = reader_of(content);
    read_bytes(&reader->in, SEGMENT_WATERMARK_AT);
    const uint64_t watermark = read_u64(&reader->in);
    const uint64_t synced = first_sequence - 1 + (uint32_t)watermark;
    if (htole64(watermark) == segment_watermark(first_sequence, synced))
        reader->synced = synced;
    /* A watermark is zero until the segment's first sync. */
    reader->has_sound_header = has_version && (watermark == 0 || reader->synced > 0);
    return has_version
               ? disk_check_version(disk, log_file_name(first_sequence).text, version, SEGMENT_VERSION, err)
               : 0;
}

bool segment_read_record(struct segment_reader *reader, struct slice *payload)
{
    struct reader in = reader->in;
    const uint32_t expected = read_u32(&in);
    const uint8_t *checked = in.at;
    *payload = read_bytes(&in, read_u32(&in));
    if (payload->len == 0 ||
        checksum(slice_at(checked, (size_t)(in.at - checked)), reader->next_sequence) != expected)
        return false;
    reader->in = in;
    reader->next_sequence++;
    return true;
}
