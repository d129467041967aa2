/* Implements opening and closing a store, running commands, and cellfs_error. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/command/session.h"
#include "engine/open/open.h"
#include "tools/library/library.h"

#define REPLY_STEP_BYTES (64 * KIB)

static _Thread_local struct error last_failure;

int library_result(int rc, const struct error *err)
{
    if (rc < 0)
        last_failure = *err;
    return rc;
}

const char *cellfs_error(void)
{
    return last_failure.message;
}

static int parse_options(char *list, struct store_options *options, struct error *err)
{
    for (const char *option; (option = strsep(&list, ","));) {
        const int taken = option[0] == '\0' ? 1 : store_options_parse(options, option, err);
        if (taken <= 0)
            return taken < 0 ? taken : error_set(err, -EINVAL, "'%s' is no option of a store", option);
    }
    return 0;
}

/* Makes a relative path absolute, because a store finds its files by path and the program may change its
 * directory. */
static int anchor_address(const char *address, struct buffer *out, struct error *err)
{
    if (address[0] != '\0' && address[0] != '/' && store_address_is_path(address)) {
        char directory[PATH_MAX];
        if (!getcwd(directory, sizeof directory))
            return error_system(err, -errno, "the working directory");
        buffer_printf(out, "%s/", directory);
    }
    buffer_add_text(out, address);
    return buffer_check(out, err);
}

int cellfs_open(const char *address, const char *options, struct cellfs_store **store)
{
    struct error err;
    const struct slice list = slice_of(options ? options : "");
    *store = calloc(1, sizeof **store + list.len + 1);
    if (!*store)
        return library_result(error_no_memory(&err), &err);
    memcpy((*store)->options, list.data, list.len);
    struct store_options parsed = {0};
    struct buffer anchored = {0};
    int rc = parse_options((*store)->options, &parsed, &err);
    if (rc == 0)
        rc = anchor_address(address, &anchored, &err);
    if (rc == 0)
        rc = store_open(buffer_text(&anchored), &parsed, &(*store)->store, &err);
    buffer_free(&anchored);
    if (rc < 0) {
        free(*store);
        *store = NULL;
    }
    return library_result(rc, &err);
}

int cellfs_close(struct cellfs_store *store)
{
    if (!store)
        return 0;
    struct error err;
    const int rc = store_close(store->store, &err);
    free(store);
    return library_result(rc, &err);
}

int cellfs_sync(struct cellfs_store *store)
{
    struct call call = {.identity = &identity_self};
    return library_result(store_sync(store->store, &call), &call.error);
}

static int read_replies(struct session *session, char **reply, struct call *call)
{
    struct buffer text = {0};
    size_t before;
    int rc;
    do {
        before = text.len;
        rc = session_read(session, before, REPLY_STEP_BYTES, &text, call);
    } while (rc == 0 && text.len > before);
    buffer_add_byte(&text, '\0');
    if (rc == 0)
        rc = buffer_check(&text, &call->error);
    if (rc == 0)
        *reply = (char *)text.data;
    else
        buffer_free(&text);
    return rc;
}

int cellfs_command(struct cellfs_store *store, const char *commands, char **reply)
{
    struct call call = {.identity = &identity_self};
    if (reply)
        *reply = NULL;
    struct session *session =
        session_new(store->store, &(struct session_options){.replies_read = reply != NULL});
    if (!session)
        return library_result(error_no_memory(&call.error), &call.error);
    const struct sender sender = {.process = getpid()};
    int rc = session_feed(session, slice_of(commands), &sender, &call);
    if (rc == 0)
        rc = session_finish(session, &sender, &call);
    if (rc == 0 && reply)
        rc = read_replies(session, reply, &call);
    session_free(session);
    return library_result(rc, &call.error);
}
