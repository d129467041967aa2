/* A scanner on a server, within one region.
 *
 * In a memstore HBase seeks anew after each named column, and so takes several times as long over them as
 * over whole families. So a long scan of named columns changes to their families where these hold little
 * else, and back where they prove to hold more. The region is still read at one moment. */
#pragma once

#include "engine/hbase/locate/meta.h"
#include "engine/hbase/read/row_assembler.h"
#include "engine/hbase/rpc/connection.h"

#define SCANNER_ROWS_MAX 65536

enum breadth {
    BREADTH_UNTRIED, /* as the reading says, though whole families might do */
    BREADTH_SETTLED, /* as the reading says, to the end */
    BREADTH_FAMILIES,
    BREADTH_WASTEFUL, /* whole families, of which no more may be read */
};

/* Zero at first, but for the fields down to the blank line. */
struct remote_scanner {
    struct rpc_client *client;
    const struct reading *reading;
    uint32_t rows_wanted; /* in the next reply; it grows */

    bool open;
    struct arena arena;
    struct region region;
    struct key_range range;
    uint64_t id;
    uint64_t sequence;
    uint64_t read_point; /* HBase's name for its moment */
    enum breadth breadth;
    size_t rows_received;
    struct exchange exchanges[2]; /* the next reply arrives while the last is being read */
    unsigned awaited;
};

static inline bool remote_scanner_awaits(const struct remote_scanner *scanner)
{
    return scanner->exchanges[scanner->awaited].connection;
}

/* Asks for the first reply of a new scanner, of those `keys` that lie in the region where they begin. */
MUST_CHECK int remote_scanner_open(struct remote_scanner *scanner, struct job *job, const char *table,
                                   struct key_range keys, bool reversed);
MUST_CHECK int remote_scanner_ask(struct remote_scanner *scanner, struct job *job);

/* Waits for what was asked. Returns 1 with cells that last until the next but one request, or 0 if the server
 * only says that it is still searching. */
MUST_CHECK int remote_scanner_receive(struct remote_scanner *scanner, struct job *job, struct arena *arena,
                                      struct delivery *out);

/* Whether remote_scanner_change should come before the next request. */
bool remote_scanner_wants_change(const struct remote_scanner *scanner);

/* Returns 1 if another scanner has taken over, which begins at the key `start`, and 0 if this one goes on. */
MUST_CHECK int remote_scanner_change(struct remote_scanner *scanner, struct job *job, struct slice start);

/* Closes it, and gives up on its reply. Another can then be opened. */
void remote_scanner_drop(struct remote_scanner *scanner);
void remote_scanner_free(struct remote_scanner *scanner);
