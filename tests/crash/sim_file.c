#include "tests/crash/sim_file.h"

#include <assert.h>

#define SECTOR_BYTES 512

/* ---- Images ---- */

static void extend(struct buffer *bytes, size_t len)
{
    const size_t missing = len - MIN(len, bytes->len);
    memset(buffer_push(bytes, missing), 0, missing);
}

/* A log segment is mostly zeros, and copying those would be most of a test's work. */
static struct slice without_final_zeros(const struct buffer *bytes)
{
    static const uint8_t zeros[4 * KIB];
    size_t len = bytes->len;
    while (len >= sizeof zeros && memcmp(bytes->data + len - sizeof zeros, zeros, sizeof zeros) == 0)
        len -= sizeof zeros;
    return slice_at(bytes->data, len);
}

static struct sim_image image_copy(const struct sim_image *image)
{
    struct sim_image copy = {.size = image->size};
    buffer_add(&copy.stored, without_final_zeros(&image->stored));
    return copy;
}

static void image_replace(struct sim_image *image, struct sim_image other)
{
    buffer_free(&image->stored);
    *image = other;
}

static void image_read(const struct sim_image *image, uint64_t offset, uint8_t *to, size_t len)
{
    const struct slice stored = buffer_slice(&image->stored);
    const struct slice part = slice_head(slice_tail(stored, MIN(offset, stored.len)), len);
    memset(slice_write(to, part), 0, len - part.len);
}

static void image_write(struct sim_image *image, uint64_t offset, struct slice bytes)
{
    extend(&image->stored, offset + bytes.len);
    slice_write(image->stored.data + offset, bytes);
    image->size = MAX(image->size, offset + bytes.len);
}

static void image_resize(struct sim_image *image, uint64_t size)
{
    image->stored.len = MIN(image->stored.len, size);
    image->size = size;
}

/* ---- Files ---- */

void sim_file_copy(struct sim_file *to, const struct sim_file *from)
{
    *to = (struct sim_file){.is_directory = from->is_directory,
                            .cached = image_copy(&from->cached),
                            .durable = image_copy(&from->durable)};
    if (from->abandoned.len > 0)
        buffer_add(&to->abandoned, buffer_slice(&from->abandoned));
}

void sim_file_free(struct sim_file *file)
{
    buffer_free(&file->cached.stored);
    buffer_free(&file->durable.stored);
    buffer_free(&file->abandoned);
}

void sim_file_read(const struct sim_file *file, uint64_t offset, uint8_t *to, size_t len)
{
    image_read(&file->cached, offset, to, len);
}

void sim_file_write(struct sim_file *file, uint64_t offset, struct slice bytes)
{
    assert(!file->mapped || offset + bytes.len <= file->cached.size);
    image_write(&file->cached, offset, bytes);
    for (size_t i = offset / SECTOR_BYTES; i * SECTOR_BYTES < offset + bytes.len && i < file->abandoned.len;
         i++)
        file->abandoned.data[i] = false;
}

void sim_file_resize(struct sim_file *file, uint64_t size)
{
    assert(!file->mapped);
    image_resize(&file->cached, size);
    file->abandoned.len = MIN(file->abandoned.len, howmany(size, SECTOR_BYTES));
}

uint8_t *sim_file_map(struct sim_file *file)
{
    assert(!file->mapped);
    file->mapped = true;
    extend(&file->cached.stored, file->cached.size);
    return file->cached.stored.data;
}

/* The bytes move, so that AddressSanitizer sees a use of the mapping after its end. */
void sim_file_unmap(struct sim_file *file)
{
    file->mapped = false;
    image_replace(&file->cached, image_copy(&file->cached));
}

/* ---- What reaches the disk ---- */

struct sector {
    uint8_t old[SECTOR_BYTES];
    uint8_t new[SECTOR_BYTES];
};

/* Returns whether the two differ. */
static bool load_sector(const struct sim_file *file, size_t index, struct sector *sector)
{
    image_read(&file->durable, index * SECTOR_BYTES, sector->old, SECTOR_BYTES);
    image_read(&file->cached, index * SECTOR_BYTES, sector->new, SECTOR_BYTES);
    return memcmp(sector->old, sector->new, SECTOR_BYTES) != 0;
}

static size_t sector_count(const struct sim_file *file)
{
    return howmany(MAX(file->cached.stored.len, file->durable.stored.len), SECTOR_BYTES);
}

void sim_file_sync(struct sim_file *file)
{
    struct sim_image synced = image_copy(&file->cached);
    struct sector sector;
    for (size_t i = 0; i < file->abandoned.len; i++)
        if (file->abandoned.data[i] && load_sector(file, i, &sector))
            image_write(&synced, i * SECTOR_BYTES, slice_at(sector.old, SECTOR_BYTES));
    image_resize(&synced, file->cached.size);
    image_replace(&file->durable, synced);
}

void sim_file_fail_sync(struct sim_file *file)
{
    struct sector sector;
    extend(&file->abandoned, sector_count(file));
    for (size_t i = 0; i < file->abandoned.len; i++)
        file->abandoned.data[i] = load_sector(file, i, &sector);
}

/* A sector that is not kept whole is lost, torn, or shows what the disk held there before the file grew. */
static void spoil(struct sector *sector, bool beyond_old_end, struct random *random)
{
    const size_t kept =
        random_chance(random, 30) ? SIM_WORD_BYTES * random_below(random, SECTOR_BYTES / SIM_WORD_BYTES) : 0;
    memcpy(sector->new + kept, sector->old + kept, SECTOR_BYTES - kept);
    if (beyond_old_end && random_chance(random, 20))
        for (size_t i = kept; i < SECTOR_BYTES; i++)
            sector->new[i] = (uint8_t)random_next(random);
}

static uint64_t size_after_cut(const struct sim_file *file, unsigned percent, struct random *random)
{
    const uint64_t least = MIN(file->cached.size, file->durable.size);
    const uint64_t most = MAX(file->cached.size, file->durable.size);
    if (random_chance(random, percent))
        return file->cached.size;
    return random_chance(random, percent) ? least + random_below(random, most - least + 1)
                                          : file->durable.size;
}

void sim_file_cut(struct sim_file *file, unsigned percent, struct random *random)
{
    const uint64_t old_size = file->durable.size;
    const uint64_t size = size_after_cut(file, percent, random);
    struct sector sector;
    for (size_t i = 0, count = percent > 0 ? sector_count(file) : 0; i < count; i++) {
        if ((i < file->abandoned.len && file->abandoned.data[i]) || !load_sector(file, i, &sector))
            continue;
        if (!random_chance(random, percent))
            spoil(&sector, i * SECTOR_BYTES >= old_size, random);
        image_write(&file->durable, i * SECTOR_BYTES, slice_at(sector.new, SECTOR_BYTES));
    }
    image_resize(&file->durable, size);
    image_replace(&file->cached, image_copy(&file->durable));
    buffer_clear(&file->abandoned);
}
