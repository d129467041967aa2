/* Drives an HBase Thrift server on loopback over one connection, checks its replies, and prints the rate.
 * It is in C so that the server's cost shows, and not the client's.
 *
 * The table `load` must exist with the family `f`. A work that reads expects what `batch-put` wrote. */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/base/clock.h"
#include "engine/base/text/number.h"
#include "tools/servers/thrift/message.h"

#define BATCH_ROWS 1000
#define COLUMNS 10
#define KEY_BYTES 16

static const struct slice value = SLICE_LITERAL("a value of thirty-two bytes, say");
static const char *const columns[COLUMNS] = {"f:0", "f:1", "f:2", "f:3", "f:4",
                                             "f:5", "f:6", "f:7", "f:8", "f:9"};

struct load {
    struct wire_source source;
    int fd;
    size_t rows;
    struct envelope envelope;
    struct wire_writer call;
    struct buffer out;
    struct buffer in;
};

static int fill(struct wire_source *source, struct slice *bytes, size_t wanted, struct error *failure)
{
    struct load *load = CONTAINER_OF(source, struct load, source);
    while (load->in.len < wanted) {
        uint8_t *room = buffer_reserve(&load->in, MIB);
        const ssize_t got = room ? read(load->fd, room, MIB) : -1;
        if (got <= 0)
            return error_set(failure, -EIO, "the server has closed the connection");
        load->in.len += (size_t)got;
    }
    *bytes = buffer_slice(&load->in);
    return 0;
}

static struct wire_writer *begin_call(struct load *load, const char *method)
{
    *slice_write((uint8_t *)load->envelope.name, slice_of(method)) = '\0';
    load->call = message_begin(&load->envelope, MESSAGE_CALL, &load->out);
    return &load->call;
}

static struct wire_writer *begin_table_call(struct load *load, const char *method)
{
    wire_bytes_field(begin_call(load, method), 1, slice_of("load"));
    return &load->call;
}

/* Returns a reader that stands at the result, if there is one. */
static struct wire_reader finish_call(struct load *load)
{
    static struct error failure;
    message_end(&load->envelope, &load->call);
    if (write(load->fd, load->out.data, load->out.len) != (ssize_t)load->out.len)
        err(1, "cannot send %s", load->envelope.name);

    struct message reply;
    buffer_clear(&load->in);
    struct wire_reader reader = {.limit = GIB, .source = &load->source, .err = &failure};
    if (message_read(&reader, &reply) < 0)
        errx(1, "%s: %s", load->envelope.name, failure.message);

    struct wire_field field = {0};
    reader = (struct wire_reader){.bytes = reply.body, .limit = GIB, .err = &failure};
    if (wire_read_field(&reader, &field) && field.id != 0)
        errx(1, "%s raised an exception", load->envelope.name);
    return reader;
}

static void write_key(struct wire_writer *call, size_t row)
{
    char key[KEY_BYTES + 8];
    snprintf(key, sizeof key, "row%013zu", row);
    wire_write_bytes(call, slice_at(key, KEY_BYTES));
}

/* Visits each row once, out of order, as long as the prime does not divide their number. */
static size_t scattered(const struct load *load, size_t i)
{
    return i * 7919 % load->rows;
}

static size_t put(struct load *load, size_t first, size_t rows, size_t cells)
{
    struct wire_writer *call = begin_table_call(load, "mutateRows");
    struct wire_collection batch = wire_begin_collection(call, 2, WIRE_LIST, WIRE_STRUCT);
    for (; batch.count < rows; batch.count++) {
        wire_begin_struct(call);
        wire_field(call, 1, WIRE_BYTES);
        write_key(call, scattered(load, first + batch.count));
        struct wire_collection mutations = wire_begin_collection(call, 2, WIRE_LIST, WIRE_STRUCT);
        for (; mutations.count < cells; mutations.count++) {
            wire_begin_struct(call);
            wire_bytes_field(call, 2, slice_of(columns[mutations.count]));
            wire_bytes_field(call, 3, value);
            wire_end_struct(call);
        }
        wire_end_collection(call, &mutations);
        wire_end_struct(call);
    }
    wire_end_collection(call, &batch);
    finish_call(load);
    return rows * cells;
}

/* Returns how many cells came, having counted the values in the reply's bytes. */
static size_t take_rows(struct load *load, size_t rows, size_t cells)
{
    struct wire_reader reply = finish_call(load);
    enum wire_type item;
    const size_t found_rows = wire_read_list(&reply, &item);
    size_t found_cells = 0;
    const uint8_t *end = reply.bytes.data + reply.bytes.len;
    for (const uint8_t *at = reply.bytes.data; (at = memmem(at, (size_t)(end - at), value.data, value.len));
         at += value.len)
        found_cells++;
    if (found_rows != rows || found_cells != rows * cells)
        errx(1, "%s gave %zu cells in %zu rows, not %zu in %zu", load->envelope.name, found_cells, found_rows,
             rows * cells, rows);
    return found_cells;
}

static size_t get(struct load *load, size_t first, size_t rows, size_t cells)
{
    struct wire_writer *call = begin_table_call(load, "getRowsWithColumns");
    struct wire_collection list = wire_begin_collection(call, 2, WIRE_LIST, WIRE_BYTES);
    for (; list.count < rows; list.count++)
        write_key(call, scattered(load, first + list.count));
    wire_end_collection(call, &list);
    list = wire_begin_collection(call, 3, WIRE_LIST, WIRE_BYTES);
    for (; cells < COLUMNS && list.count < cells; list.count++)
        wire_write_bytes(call, slice_of(columns[list.count]));
    wire_end_collection(call, &list);
    return take_rows(load, rows, cells);
}

static size_t scan(struct load *load, size_t first, size_t rows, size_t cells)
{
    static int32_t scanner;
    if (first == 0) {
        struct wire_writer *call = begin_table_call(load, "scannerOpenWithScan");
        wire_field(call, 2, WIRE_STRUCT);
        wire_begin_struct(call);
        wire_i32_field(call, 5, BATCH_ROWS);
        wire_end_struct(call);
        struct wire_reader reply = finish_call(load);
        scanner = wire_read_i32(&reply);
    }
    wire_i32_field(begin_call(load, "scannerGetList"), 1, scanner);
    wire_i32_field(&load->call, 2, (int32_t)rows);
    const size_t found = take_rows(load, rows, cells);
    if (first + rows == load->rows) {
        wire_i32_field(begin_call(load, "scannerClose"), 1, scanner);
        finish_call(load);
    }
    return found;
}

static const struct work {
    const char *name;
    size_t (*step)(struct load *load, size_t first, size_t rows, size_t cells);
    size_t rows;
    size_t cells;
} works[] = {
    {"put", put, 1, 1},
    {"get", get, 1, 1},
    {"batch-put", put, BATCH_ROWS, COLUMNS},
    {"batch-get", get, BATCH_ROWS, COLUMNS},
    {"scan", scan, BATCH_ROWS, COLUMNS},
};

static int connect_to(uint16_t port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int on = 1;
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0)
        err(1, "cannot connect to port %u", port);
    return fd;
}

int main(int argc, char **argv)
{
    const struct work *work = NULL;
    for (size_t i = 0; argc == 4 && i < COUNT_OF(works); i++)
        if (strcmp(argv[2], works[i].name) == 0)
            work = &works[i];
    int64_t port;
    int64_t rows;
    if (!work || !parse_int64(slice_of(argv[1]), &port) || !parse_int64(slice_of(argv[3]), &rows) || rows < 1)
        errx(2, "usage: thrift_load PORT put|get|batch-put|batch-get|scan ROWS");

    struct load load = {.source = {fill}, .fd = connect_to((uint16_t)port), .rows = (size_t)rows};
    size_t cells = 0;
    const int64_t start = steady_us();
    for (size_t first = 0; first < load.rows; first += work->rows)
        cells += work->step(&load, first, MIN(work->rows, load.rows - first), work->cells);
    printf("%.0f\n", (double)cells * MICROS_PER_SECOND / (double)(steady_us() - start));

    close(load.fd);
    buffer_free(&load.in);
    buffer_free(&load.out);
    return 0;
}
