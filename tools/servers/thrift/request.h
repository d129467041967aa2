/* One call to the service, as its handlers see it. */
#pragma once

#include "tools/servers/common/client.h"
#include "tools/servers/thrift/decode.h"

#define REPLY_BYTES_MAX (256 * MIB)

/* ---- The structs of Hbase.thrift that clients send ---- */

struct column_descriptor {
    struct slice name;
    struct slice compression;
    struct slice bloom;
    int32_t versions;
    int32_t ttl_seconds;
    bool in_memory;
    bool block_cache;
};

struct cell_change {
    struct slice column;
    struct slice value;
    bool is_delete;
};

struct row_change {
    struct slice row;
    struct thrift_list cells; /* of struct cell_change */
};

struct increment {
    struct slice table;
    struct slice row;
    struct slice column;
    int64_t amount;
};

/* Those of all methods, so that methods which differ only in what they leave out share a handler. */
struct thrift_arguments {
    struct slice table;
    struct slice row; /* also where a scan starts */
    struct slice column;
    struct slice value;
    struct thrift_list rows; /* these three hold slices */
    struct thrift_list columns;
    struct thrift_list values;
    int64_t timestamp; /* NEVER unless given, like HBase's LATEST_TIMESTAMP */
    int64_t amount;
    int32_t count; /* of versions or rows; 1 unless given */

    struct thrift_list families;     /* of struct column_descriptor */
    struct thrift_list cell_changes; /* of struct cell_change */
    struct thrift_list row_changes;  /* of struct row_change */
    struct thrift_list increments;   /* of struct increment */
    struct cell_change cell_change;

    int32_t scanner;
    struct slice stop;
    struct slice prefix;
    struct slice filter;
    int32_t cells_per_result;
    bool sorted;
    bool reversed;
};

/* ---- Requests ---- */

/* The first three are the ids of the reply's fields. */
enum thrift_fault {
    FAULT_IO = 1,
    FAULT_ILLEGAL_ARGUMENT = 2,
    FAULT_ALREADY_EXISTS = 3,
    FAULT_UNDECLARED, /* a TApplicationException */
};

/* A handler writes its result, if it has one, as field 0 of `reply`. When it fails, what it wrote is dropped,
 * and the client gets the exception that fits `call->error`, or the one that thrift_raise has named. */
struct thrift_request {
    struct client *client;
    struct store *store; /* these three are the client's */
    struct call *call;
    struct arena *arena;

    struct thrift_arguments args;
    struct table_name table; /* checked already, if the method takes one */
    struct wire_writer reply;
    enum thrift_fault fault;
    const char *exception;
};

#define ILLEGAL_ARGUMENT_EXCEPTION "java.lang.IllegalArgumentException"

/* Says how the failure `rc` reaches the client, unless its reason tells more. Returns `rc`, also if it is 0.
 */
static inline int thrift_raise(struct thrift_request *request, int rc, enum thrift_fault fault,
                               const char *exception)
{
    if (rc < 0 && rc != -ENOMEM && request->call->error.reason == REASON_NONE) {
        request->fault = fault;
        request->exception = exception;
    }
    return rc;
}

/* For what HBase's client library refuses before it asks the cluster: nonsense, or else too much. */
static inline int thrift_reject(struct thrift_request *request, int rc)
{
    return thrift_raise(request, rc, rc == -EFBIG ? FAULT_ILLEGAL_ARGUMENT : FAULT_UNDECLARED,
                        ILLEGAL_ARGUMENT_EXCEPTION);
}

/* Fails once the reply is too large, or memory has run out. It may wait for others to send theirs. */
MUST_CHECK int thrift_check_reply(struct thrift_request *request);

/* The columns in `texts`, before the timestamp of the arguments. */
MUST_CHECK int thrift_selection(struct thrift_request *request, struct thrift_list texts,
                                struct selection *selection);

/* ---- Results ---- */

/* A TCell. */
void thrift_reply_cell(struct wire_writer *reply, struct slice value, int64_t timestamp);

/* A TRowResult, which may get its cells in several steps. */
struct wire_collection thrift_reply_begin_row(struct wire_writer *reply, struct slice key, bool sorted);
void thrift_reply_add_cells(struct wire_writer *reply, struct wire_collection *row, const struct cell *cells,
                            size_t count);
void thrift_reply_end_row(struct wire_writer *reply, const struct wire_collection *row);
