/* Copies of unpublished writes, which outlive a crash of the daemon. docs/format.md specifies the files.
 *
 * Each draft that has something to lose uses one file, UNSAVED-N, and gives it back for reuse once it is
 * published. Nothing is synced, because the page cache is enough to survive the daemon. Any thread may use
 * the journal, and one thread at a time may use an entry. */
#pragma once

#include "engine/store/store.h"
#include "fs/support/content.h"

struct journal;

/* What a record's bytes are. The numbers are stored. */
enum record_kind {
    RECORD_VALUE = 1,     /* A value that was not finished. */
    RECORD_TOO_LARGE = 2, /* There are none: the value has outgrown what the journal copies. */
    RECORD_APPEND = 3,    /* Bytes to append, which the store does not have. */
    RECORD_APPENDING = 4, /* Bytes that were being appended to a cell of `stored_size` bytes. */
};

/* One draft's place in the journal. Zero is a draft that has none. */
struct journal_entry {
    bool in_use;
    unsigned slot;
    enum record_kind kind;
    uint64_t name_bytes;
    uint64_t name_digest;
    uint64_t value_bytes;
    uint64_t stored_size;
};

/* A record that an earlier daemon has left. */
struct journal_record {
    struct place place;
    enum record_kind kind;
    struct slice value;
    uint64_t stored_size;
    bool from_this_boot; /* Otherwise a power cut may have brought back a record that was erased. */
};

/* Opens the journal in `directory`, and passes each record there to `recover`. A record for which that
 * returns false stays for the next mount. */
MUST_CHECK int journal_open(const char *directory,
                            bool (*recover)(void *context, const struct journal_record *record),
                            void *context, struct journal **out, struct error *err);

/* Removes the files that hold nothing. */
void journal_close(struct journal *journal);

/* Records that the bytes of `content` from `from` up to `to` have changed, and perhaps its size. */
MUST_CHECK int journal_replace(struct journal *journal, struct journal_entry *entry,
                               const struct place *place, const struct content *content, uint64_t from,
                               uint64_t to, struct error *err);

/* Records `bytes`, which follow the `offset` appended bytes that the entry has. */
MUST_CHECK int journal_append(struct journal *journal, struct journal_entry *entry, const struct place *place,
                              uint64_t offset, struct slice bytes, struct error *err);

/* The entry's bytes are about to be appended to a cell of `stored_size` bytes. With that size, recovery can
 * tell whether they were. */
MUST_CHECK int journal_begin_append(struct journal *journal, struct journal_entry *entry,
                                    uint64_t stored_size, struct error *err);

/* The store did not take the bytes this time. */
void journal_cancel_append(struct journal *journal, struct journal_entry *entry);

/* The entry's bytes are no longer needed. */
void journal_erase(struct journal *journal, struct journal_entry *entry);

/* Leaves all of `content` on the disk as an unfinished value, for the next mount to find. */
void journal_leave(struct journal *journal, struct journal_entry *entry, const struct place *place,
                   const struct content *content);
