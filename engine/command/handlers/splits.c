#include "engine/command/handlers/splits.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/escape.h"

#define REGIONS_MAX 100000
#define SPLITS_FILE_BYTES_MAX (16 * MIB)

const char *const split_option_names[SPLIT_OPTION_COUNT] = {"SPLITS", "SPLITS_FILE", "NUMREGIONS",
                                                            "SPLITALGO"};

/* Adds a split key. As in HBase, its \xHH escapes are decoded even within single quotes. */
static int add_spelt_key(struct invocation *invocation, struct slice text, struct buffer *keys)
{
    struct error *err = &invocation->call->error;
    if (BUFFER_COUNT(keys, struct slice) >= REGIONS_MAX - 1)
        return error_set(err, -EFBIG, "a new table can have at most %d regions", REGIONS_MAX);
    const struct slice key = unescape_copy(invocation->arena, text);
    buffer_add(keys, slice_at(&key, sizeof key));
    const int rc = arena_check(invocation->arena, err);
    return rc < 0 ? rc : row_key_check(key, err);
}

static int add_listed(struct invocation *invocation, const struct value *list, struct buffer *keys)
{
    int rc = 0;
    for (const struct value *item = first_item(list); rc == 0 && item; item = next_item(list, item)) {
        struct slice text = {0};
        rc = argument_text(invocation, item, "a split key", &text);
        if (rc == 0)
            rc = blame(invocation, item, add_spelt_key(invocation, text, keys));
    }
    return rc;
}

/* ---- SPLITS_FILE ---- */

static int read_whole(int fd, struct arena *arena, struct slice *content)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    if ((uint64_t)status.st_size > SPLITS_FILE_BYTES_MAX)
        return -EFBIG;

    /* Read to the end of the file, because a generated file such as a scan's `keys` has the size 0. */
    struct buffer bytes = {0};
    ssize_t count;
    do {
        uint8_t *space = buffer_reserve(&bytes, 64 * KIB);
        count = space ? read(fd, space, 64 * KIB) : -1;
        bytes.len += (size_t)MAX(count, 0);
    } while (count > 0 && bytes.len <= SPLITS_FILE_BYTES_MAX);
    const int rc = count < 0 ? -errno : count > 0 ? -EFBIG : 0;
    *content = arena_copy(arena, buffer_slice(&bytes));
    buffer_free(&bytes);
    return rc;
}

static int read_senders_file(struct invocation *invocation, struct slice name, struct slice *content)
{
    struct error *err = &invocation->call->error;
    if (invocation->sender->process == 0)
        return error_set(err, -EACCES,
                         "only the user who opened the store can have it read a SPLITS_FILE; "
                         "give the keys as SPLITS => [...]");
    if (name.len == 0 || memchr(name.data, '\0', name.len))
        return error_set(err, -EINVAL, "SPLITS_FILE takes the name of a file");

    struct buffer path = {0};
    buffer_printf(&path, "/proc/%d/%s/", invocation->sender->process, name.data[0] == '/' ? "root" : "cwd");
    buffer_add(&path, name);
    const int fd = open(buffer_text(&path), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    int rc = path.failed ? -ENOMEM : fd < 0 ? -errno : read_whole(fd, invocation->arena, content);
    if (fd >= 0)
        close(fd);
    buffer_free(&path);
    if (rc == -EINVAL)
        return error_set(err, -EINVAL, "SPLITS_FILE '%s' is not a regular file", SHOWN(name));
    return rc < 0 ? error_system(err, rc, "SPLITS_FILE '%s'", SHOWN(name)) : 0;
}

static int add_from_file(struct invocation *invocation, const struct value *file, struct buffer *keys)
{
    const struct slice byte_order_mark = SLICE_LITERAL("\uFEFF");
    struct slice name = {0};
    struct slice rest = {0};
    int rc = argument_text(invocation, file, "SPLITS_FILE", &name);
    if (rc == 0)
        rc = read_senders_file(invocation, name, &rest);
    if (rc == 0 && rest.len > 0 && memchr(rest.data, '\0', rest.len))
        return refuse(invocation, file,
                      "SPLITS_FILE has NUL bytes: save it as UTF-8, and write a NUL as \\x00");
    if (slice_starts_with(rest, byte_order_mark))
        rest = slice_tail(rest, byte_order_mark.len);
    while (rc == 0 && rest.len > 0) {
        struct slice line;
        slice_cut(rest, '\n', &line, &rest);
        if (line.len > 0 && line.data[line.len - 1] == '\r')
            line.len--;
        if (line.len > 0)
            rc = add_spelt_key(invocation, line, keys);
    }
    return blame(invocation, file, rc);
}

/* ---- NUMREGIONS and SPLITALGO ---- */

static size_t hex_key(uint64_t index, uint64_t regions, char key[static 16])
{
    return (size_t)snprintf(key, 16, "%08" PRIx64, index * ((UINT64_C(1) << 32) / regions));
}

static size_t decimal_key(uint64_t index, uint64_t regions, char key[static 16])
{
    return (size_t)snprintf(key, 16, "%08" PRIu64, index * (100000000 / regions));
}

static size_t uniform_key(uint64_t index, uint64_t regions, char key[static 16])
{
    const uint64_t step = (0 - regions) / regions + 1; /* This is 2^64 / regions. */
    const uint64_t big_endian = htobe64(index * step);
    memcpy(key, &big_endian, sizeof big_endian);
    return sizeof big_endian;
}

static const struct {
    const char *name;
    size_t (*key)(uint64_t index, uint64_t regions, char key[static 16]);
} algorithms[] = {
    {"HexStringSplit", hex_key}, {"DecimalStringSplit", decimal_key}, {"UniformSplit", uniform_key}};

static int add_computed(struct invocation *invocation, const struct value *count,
                        const struct value *algorithm, struct buffer *keys)
{
    if (!count || !algorithm)
        return refuse(invocation, count ? count : algorithm, "NUMREGIONS and SPLITALGO go together");
    size_t chosen = 0;
    while (!value_is_text(algorithm) || !keyword_is(algorithm->text, algorithms[chosen].name))
        if (++chosen == COUNT_OF(algorithms))
            return refuse(invocation, algorithm,
                          "SPLITALGO takes HexStringSplit, DecimalStringSplit or UniformSplit");
    int64_t regions = 0;
    const int rc = argument_number(invocation, count, "NUMREGIONS", 2, REGIONS_MAX, &regions);
    for (int64_t i = 1; rc == 0 && i < regions; i++) {
        char text[16];
        const size_t len = algorithms[chosen].key((uint64_t)i, (uint64_t)regions, text);
        const struct slice key = arena_copy(invocation->arena, slice_at(text, len));
        buffer_add(keys, slice_at(&key, sizeof key));
    }
    return rc;
}

int splits_read(struct invocation *invocation, const struct value *const options[SPLIT_OPTION_COUNT],
                struct buffer *keys)
{
    const struct value *listed = options[SPLIT_KEYS];
    const struct value *file = options[SPLIT_FILE];
    const bool computed = options[SPLIT_REGION_COUNT] || options[SPLIT_ALGORITHM];
    if ((listed && file) || (computed && (listed || file)))
        return refuse(invocation, listed ? listed : file,
                      "give only one of SPLITS, SPLITS_FILE and NUMREGIONS");

    int rc = 0;
    if (listed)
        rc = add_listed(invocation, listed, keys);
    else if (file)
        rc = add_from_file(invocation, file, keys);
    else if (computed)
        rc = add_computed(invocation, options[SPLIT_REGION_COUNT], options[SPLIT_ALGORITHM], keys);
    if (rc == 0)
        rc = buffer_check(keys, &invocation->call->error);
    return rc < 0 ? rc : arena_check(invocation->arena, &invocation->call->error);
}
