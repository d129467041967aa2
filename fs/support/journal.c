#include "fs/support/journal.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define NAME_PREFIX "UNSAVED-"
#define MAGIC UINT64_C(0x753a73666c6c6563) /* "cellfs:u" */
#define VERSION 1
#define VALUE_BYTES_MAX (64 * KIB) /* Larger replacements are not copied. A shell's writes fit. */
#define OPEN_SLOTS 4               /* This many slots keep their file open. Others reopen it each time. */
#define SLOTS_MAX (1 << 20)
#define ATOMIC_WRITE_BYTES 4096 /* A signal cannot cut a write short within one page. */

/* A record begins with these fields, of 8 bytes each. */
enum header_field {
    FIELD_MAGIC,
    FIELD_VERSION,
    FIELD_BOOT,
    FIELD_KIND,
    FIELD_NAME_BYTES,
    FIELD_NAME_DIGEST,
    FIELD_VALUE_BYTES,
    FIELD_STORED_SIZE,
    FIELD_COUNT,
};

#define HEADER_BYTES (FIELD_COUNT * sizeof(uint64_t))

struct journal {
    int directory;
    uint64_t boot;
    int files[OPEN_SLOTS]; /* Each is -1 until it is needed, and only the holder of the slot uses it. */

    pthread_mutex_t mutex; /* Guards `taken`. */
    struct buffer taken;   /* One bool for each slot that has a file. */
};

struct slot_name {
    char text[32];
};

static struct slot_name slot_name(unsigned slot)
{
    struct slot_name name;
    snprintf(name.text, sizeof(name.text), NAME_PREFIX "%u", slot);
    return name;
}

/* ---- Slots ---- */

static bool set_taken_locked(struct journal *journal, size_t slot, bool taken)
{
    while (journal->taken.len <= slot && !journal->taken.failed)
        buffer_add_byte(&journal->taken, false);
    journal->taken.failed = false;
    if (slot < journal->taken.len)
        journal->taken.data[slot] = taken;
    return slot < journal->taken.len;
}

static int take_slot(struct journal *journal, struct journal_entry *entry, struct error *err)
{
    pthread_mutex_lock(&journal->mutex);
    unsigned slot = 0;
    while (slot < journal->taken.len && journal->taken.data[slot])
        slot++;
    *entry = (struct journal_entry){.in_use = set_taken_locked(journal, slot, true), .slot = slot};
    pthread_mutex_unlock(&journal->mutex);
    return entry->in_use ? 0 : error_no_memory(err);
}

/* Returns a descriptor for close_slot, or a negative errno. */
static int open_slot(struct journal *journal, unsigned slot)
{
    if (slot < OPEN_SLOTS && journal->files[slot] >= 0)
        return journal->files[slot];
    const int fd =
        openat(journal->directory, slot_name(slot).text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (slot < OPEN_SLOTS)
        journal->files[slot] = fd;
    return fd < 0 ? -errno : fd;
}

static void close_slot(unsigned slot, int fd)
{
    if (slot >= OPEN_SLOTS && fd >= 0)
        close(fd);
}

/* ---- Writing ---- */

static void encode_header(const struct journal *journal, const struct journal_entry *entry, uint8_t *out)
{
    const uint64_t fields[FIELD_COUNT] = {
        [FIELD_MAGIC] = htole64(MAGIC),
        [FIELD_VERSION] = htole64(VERSION),
        [FIELD_BOOT] = htole64(journal->boot),
        [FIELD_KIND] = htole64(entry->kind),
        [FIELD_NAME_BYTES] = htole64(entry->name_bytes),
        [FIELD_NAME_DIGEST] = htole64(entry->name_digest),
        [FIELD_VALUE_BYTES] = htole64(entry->value_bytes),
        [FIELD_STORED_SIZE] = htole64(entry->stored_size),
    };
    memcpy(out, fields, sizeof(fields));
}

static void encode_name(const struct place *place, struct buffer *out)
{
    const struct slice parts[] = {slice_of(place->table), place->row, place->column.family,
                                  place->column.qualifier};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const uint32_t len = htole32((uint32_t)parts[i].len);
        buffer_add(out, slice_at(&len, sizeof(len)));
        buffer_add(out, parts[i]);
    }
}

/* Writes the header last, so that after a crash no header describes bytes that were not written. `start`
 * holds the header, and for a new record also the name. */
static int write_parts(int fd, struct buffer *start, uint64_t offset, struct slice bytes)
{
    if (offset == start->len && offset + bytes.len <= ATOMIC_WRITE_BYTES) {
        buffer_add(start, bytes);
        return start->failed ? -ENOMEM : posix_env.write(&posix_env, fd, 0, buffer_slice(start));
    }
    const struct slice whole = buffer_slice(start);
    int rc = posix_env.write(&posix_env, fd, offset, bytes);
    if (rc == 0)
        rc = posix_env.write(&posix_env, fd, HEADER_BYTES, slice_tail(whole, HEADER_BYTES));
    return rc < 0 ? rc : posix_env.write(&posix_env, fd, 0, slice_head(whole, HEADER_BYTES));
}

/* Makes the entry a record of this kind and size, with `bytes` at `offset` in its value. */
static int write_record(struct journal *journal, struct journal_entry *entry, const struct place *place,
                        enum record_kind kind, uint64_t value_bytes, uint64_t offset, struct slice bytes,
                        struct error *err)
{
    const bool is_new = !entry->in_use;
    int rc = is_new ? take_slot(journal, entry, err) : 0;
    if (rc < 0)
        return rc;
    struct journal_entry changed = *entry;
    struct buffer start = {0};
    buffer_push(&start, HEADER_BYTES);
    if (is_new)
        encode_name(place, &start);
    const int fd = start.failed ? -ENOMEM : open_slot(journal, entry->slot);
    if (fd >= 0) {
        changed.kind = kind;
        changed.value_bytes = value_bytes;
        if (is_new) {
            changed.name_bytes = start.len - HEADER_BYTES;
            changed.name_digest = XXH3_64bits(start.data + HEADER_BYTES, changed.name_bytes);
        }
        encode_header(journal, &changed, start.data);
    }
    rc = fd < 0 ? fd : write_parts(fd, &start, HEADER_BYTES + changed.name_bytes + offset, bytes);
    close_slot(entry->slot, fd);
    buffer_free(&start);
    if (rc == 0)
        *entry = changed;
    else if (is_new)
        journal_erase(journal, entry);
    return rc < 0
               ? error_system(err, rc, "cannot keep a copy of the write in %s", slot_name(changed.slot).text)
               : 0;
}

static int write_value(struct journal *journal, struct journal_entry *entry, const struct place *place,
                       const struct content *content, uint64_t from, uint64_t to, struct error *err)
{
    struct slice value;
    int rc = content_view(content, &value, err);
    if (rc < 0)
        return rc;
    rc = write_record(journal, entry, place, RECORD_VALUE, value.len, from,
                      slice_tail(slice_head(value, to), from), err);
    content_unview(content, value);
    return rc;
}

int journal_replace(struct journal *journal, struct journal_entry *entry, const struct place *place,
                    const struct content *content, uint64_t from, uint64_t to, struct error *err)
{
    if (content->size > VALUE_BYTES_MAX)
        return entry->kind == RECORD_TOO_LARGE
                   ? 0
                   : write_record(journal, entry, place, RECORD_TOO_LARGE, 0, 0, slice_of(""), err);
    const bool has_the_rest = entry->kind == RECORD_VALUE;
    return write_value(journal, entry, place, content, has_the_rest ? from : 0,
                       has_the_rest ? to : content->size, err);
}

int journal_append(struct journal *journal, struct journal_entry *entry, const struct place *place,
                   uint64_t offset, struct slice bytes, struct error *err)
{
    return write_record(journal, entry, place, RECORD_APPEND, offset + bytes.len, offset, bytes, err);
}

int journal_begin_append(struct journal *journal, struct journal_entry *entry, uint64_t stored_size,
                         struct error *err)
{
    entry->stored_size = stored_size;
    return entry->in_use ? write_record(journal, entry, NULL, RECORD_APPENDING, entry->value_bytes, 0,
                                        slice_of(""), err)
                         : 0;
}

void journal_cancel_append(struct journal *journal, struct journal_entry *entry)
{
    struct error ignored; /* If this fails, recovery merely looks for the bytes before it appends them. */
    if (entry->kind == RECORD_APPENDING)
        (void)write_record(journal, entry, NULL, RECORD_APPEND, entry->value_bytes, 0, slice_of(""),
                           &ignored);
}

void journal_erase(struct journal *journal, struct journal_entry *entry)
{
    if (!entry->in_use)
        return;
    /* A small record is overwritten whole, so that a value which is deleted later leaves no copy here. */
    static const uint8_t zeros[ATOMIC_WRITE_BYTES];
    const uint64_t bytes = HEADER_BYTES + entry->name_bytes + entry->value_bytes;
    const int fd = open_slot(journal, entry->slot);
    const bool is_small = bytes <= sizeof(zeros) && entry->kind != RECORD_TOO_LARGE;
    const bool erased =
        fd >= 0 && ((is_small && posix_env.write(&posix_env, fd, 0, slice_at(zeros, bytes)) == 0) ||
                    ftruncate(fd, 0) == 0);
    close_slot(entry->slot, fd);
    if (!erased && entry->slot >= OPEN_SLOTS)
        unlinkat(journal->directory, slot_name(entry->slot).text, 0);
    pthread_mutex_lock(&journal->mutex);
    set_taken_locked(journal, entry->slot, false);
    pthread_mutex_unlock(&journal->mutex);
    *entry = (struct journal_entry){0};
}

void journal_leave(struct journal *journal, struct journal_entry *entry, const struct place *place,
                   const struct content *content)
{
    /* Write a new record, under the cell's current name. If that fails, keep the old record. */
    struct journal_entry whole = {0};
    struct error ignored;
    if (write_value(journal, &whole, place, content, 0, content->size, &ignored) == 0) {
        const int fd = open_slot(journal, whole.slot);
        if (fd >= 0 && fsync(fd) == 0)
            fsync(journal->directory);
        close_slot(whole.slot, fd);
        journal_erase(journal, entry);
    }
    *entry = (struct journal_entry){0};
}

/* ---- Recovery ---- */

static bool decode_part(struct slice *rest, struct slice *part)
{
    uint32_t len;
    if (rest->len < sizeof(len))
        return false;
    memcpy(&len, rest->data, sizeof(len));
    *part = slice_head(slice_tail(*rest, sizeof(len)), le32toh(len));
    *rest = slice_tail(*rest, sizeof(len) + part->len);
    return part->len == le32toh(len);
}

/* Returns 1 with a record, 0 if the file holds none, and ENOTSUP if a later release wrote it. */
static int decode_record(const struct journal *journal, struct slice file, struct table_name *table,
                         struct journal_record *out)
{
    uint64_t fields[FIELD_COUNT];
    memcpy(fields, file.data, sizeof(fields));
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = le64toh(fields[i]);
    if (fields[FIELD_MAGIC] != MAGIC || fields[FIELD_VERSION] != VERSION)
        return fields[FIELD_MAGIC] == MAGIC ? -ENOTSUP : 0;
    struct slice name = slice_head(slice_tail(file, HEADER_BYTES), fields[FIELD_NAME_BYTES]);
    *out = (struct journal_record){
        .place.table = table->full,
        .kind = (enum record_kind)fields[FIELD_KIND],
        .value = slice_head(slice_tail(file, HEADER_BYTES + name.len), fields[FIELD_VALUE_BYTES]),
        .stored_size = fields[FIELD_STORED_SIZE],
        .from_this_boot = fields[FIELD_BOOT] == journal->boot,
    };
    struct slice table_name;
    if (XXH3_64bits(name.data, name.len) != fields[FIELD_NAME_DIGEST] || !decode_part(&name, &table_name) ||
        table_name.len >= sizeof(table->full) || !decode_part(&name, &out->place.row) ||
        !decode_part(&name, &out->place.column.family) || !decode_part(&name, &out->place.column.qualifier))
        return 0;
    *slice_write((uint8_t *)table->full, table_name) = '\0';
    return 1;
}

/* Recovers the file's record, if it has one. Returns whether the file may be deleted. */
static bool recover_file(const struct journal *journal, const char *name,
                         bool (*recover)(void *context, const struct journal_record *record), void *context)
{
    const int fd = openat(journal->directory, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return false;
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : SIZE_MAX;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return size == 0;
    struct table_name table;
    struct journal_record record;
    const int found =
        size < HEADER_BYTES ? 0 : decode_record(journal, slice_at(bytes, size), &table, &record);
    const bool done = found == 0 || (found > 0 && recover(context, &record));
    munmap(bytes, size);
    return done;
}

static int is_slot_file(const struct dirent *entry)
{
    return slice_starts_with(slice_of(entry->d_name), slice_of(NAME_PREFIX));
}

static uint64_t boot_id(void)
{
    char text[64];
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const ssize_t len = fd < 0 ? 0 : read(fd, text, sizeof(text));
    if (fd >= 0)
        close(fd);
    return len > 0 ? XXH3_64bits(text, (size_t)len) : 0;
}

int journal_open(const char *directory, bool (*recover)(void *context, const struct journal_record *record),
                 void *context, struct journal **out, struct error *err)
{
    struct journal *journal = malloc(sizeof(*journal));
    if (!journal)
        return error_no_memory(err);
    *journal = (struct journal){.directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < OPEN_SLOTS; i++)
        journal->files[i] = -1;
    struct dirent **entries = NULL;
    const int count = journal->directory < 0 ? -1 : scandir(directory, &entries, is_slot_file, versionsort);
    int rc = count < 0 ? error_system(err, -errno, "cannot list %s", directory) : 0;
    journal->boot = boot_id();
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const unsigned long slot = strtoul(name + strlen(NAME_PREFIX), NULL, 10);
        const bool removed =
            recover_file(journal, name, recover, context) && unlinkat(journal->directory, name, 0) == 0;
        if (!removed && slot < SLOTS_MAX && !set_taken_locked(journal, slot, true))
            rc = error_no_memory(err);
        free(entries[i]);
    }
    free(entries);
    if (rc < 0) {
        buffer_clear(&journal->taken);
        journal_close(journal);
        return rc;
    }
    *out = journal;
    return 0;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    for (unsigned slot = 0; slot < journal->taken.len; slot++)
        if (!journal->taken.data[slot])
            unlinkat(journal->directory, slot_name(slot).text, 0);
    for (size_t i = 0; i < OPEN_SLOTS; i++)
        if (journal->files[i] >= 0)
            close(journal->files[i]);
    if (journal->directory >= 0)
        close(journal->directory);
    buffer_free(&journal->taken);
    free(journal);
}
