#include "engine/terms/query_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "engine/filter/plan.h"
#include "engine/terms/scan_terms.h"

#define QUERIES_KEPT 8
#define RELATIVE_TIME_MS 1000 /* how long a term such as since=1h stands for the same time */

/* Of the rows that pass a query's filter, those that its scan meets before some key. */
struct count {
    uint64_t rows;       /* no more than the offset and the limit together */
    struct buffer first; /* the keys of those past the offset lie between these two, if there are any */
    struct buffer last;
    int64_t valid_until;
};

/* One list of terms on one table. While it is busy, one thread owns `count` and `resume_at`. */
struct query {
    const char *table;
    const char *list;
    struct scan_terms terms;
    struct count count;
    struct buffer resume_at;

    /* The cache's mutex guards these. */
    bool busy;
    bool outdated;            /* a scan failed, or the table may have other families now */
    struct buffer counted_to; /* the key of `count`, or that which it is about to have; empty without one */
    struct query *prev, *next;
};

struct query_cache {
    struct listener listener;
    struct store *store;
    pthread_mutex_t mutex;
    struct query *queries; /* last used first */
};

/* ---- Keeping queries ---- */

static void query_free(struct query *query)
{
    if (!query)
        return;
    scan_terms_free(&query->terms);
    buffer_free(&query->count.first);
    buffer_free(&query->count.last);
    buffer_free(&query->resume_at);
    buffer_free(&query->counted_to);
    free(query);
}

static int query_new(struct store *store, const char *table, const char *list, struct query **out,
                     struct call *call)
{
    struct error *err = &call->error;
    struct query *query = calloc(1, sizeof *query);
    if (!query)
        return error_no_memory(err);
    int rc = scan_terms_for_table(store, table, list, false, &query->terms, call);
    query->terms.request.scan.selection.detail = DETAIL_FIRST;
    query->table = arena_text(&query->terms.arena, slice_of(table));
    query->list = arena_text(&query->terms.arena, slice_of(list));
    query->busy = true;
    if (rc == 0)
        rc = arena_check(&query->terms.arena, err);
    if (rc < 0)
        query_free(query);
    else
        *out = query;
    return rc;
}

static bool can_reuse_locked(const struct query *query, const char *table, const char *list, int64_t now)
{
    return !query->busy && !query->outdated && strcmp(query->table, table) == 0 &&
           strcmp(query->list, list) == 0 &&
           (!query->terms.relative_time || now - query->terms.now < RELATIVE_TIME_MS);
}

static int take_query(struct query_cache *cache, const char *table, const char *list, struct query **out,
                      struct call *call)
{
    const int64_t now = store_now(cache->store);
    pthread_mutex_lock(&cache->mutex);
    struct query *query = cache->queries;
    while (query && !can_reuse_locked(query, table, list, now))
        query = query->next;
    if (query)
        query->busy = true;
    pthread_mutex_unlock(&cache->mutex);
    *out = query;
    if (query)
        return 0;

    const int rc = query_new(cache->store, table, list, out, call);
    if (rc < 0)
        return rc;
    pthread_mutex_lock(&cache->mutex);
    DL_PREPEND(cache->queries, *out);
    pthread_mutex_unlock(&cache->mutex);
    return 0;
}

static void give_back(struct query_cache *cache, struct query *query, bool failed)
{
    pthread_mutex_lock(&cache->mutex);
    query->busy = false;
    query->outdated |= failed;
    DL_DELETE(cache->queries, query);
    DL_PREPEND(cache->queries, query);
    struct query *surplus = cache->queries;
    for (size_t idle = 0; surplus && (surplus->busy || ++idle <= QUERIES_KEPT);)
        surplus = surplus->next;
    if (surplus)
        DL_DELETE(cache->queries, surplus);
    pthread_mutex_unlock(&cache->mutex);
    query_free(surplus);
}

/* ---- Counting ---- */

static bool comes_before(const struct query *query, struct slice a, struct slice b)
{
    return (query->terms.request.scan.reversed ? slice_compare(b, a) : slice_compare(a, b)) < 0;
}

static void note_change(struct listener *listener, const struct change *change)
{
    struct query_cache *cache = CONTAINER_OF(listener, struct query_cache, listener);
    pthread_mutex_lock(&cache->mutex);
    for (struct query *query = cache->queries; query; query = query->next) {
        if (strcmp(query->table, change->name) != 0)
            continue;
        if (change->kind != CHANGE_ROW)
            query->outdated = true;
        else if (query->counted_to.len > 0 &&
                 comes_before(query, change->row, buffer_slice(&query->counted_to)))
            buffer_clear(&query->counted_to);
    }
    pthread_mutex_unlock(&cache->mutex);
}

static void count_row(struct query *query, struct slice key)
{
    struct count *count = &query->count;
    if (count->rows == query->terms.request.offset)
        buffer_set(&count->first, key);
    if (count->rows++ >= query->terms.request.offset)
        buffer_set(&count->last, key);
}

/* The keys from `from`, or if that is empty from the start, up to and including `to`. */
static struct key_range keys_between(struct slice from, struct slice to, bool reversed, struct arena *arena)
{
    if (reversed)
        return (struct key_range){to, from.len > 0 ? key_successor(from, arena) : from};
    return (struct key_range){from, key_successor(to, arena)};
}

/* Returns whether `request`, begun at `from`, gives the row `key`. With `counts`, it counts those before it.
 */
static int scan_to(struct store *store, struct query *query, struct scan_request request, struct slice from,
                   struct slice key, bool counts, struct call *call)
{
    struct arena arena = {0};
    request.scan.range =
        key_range_intersect(request.scan.range, keys_between(from, key, request.scan.reversed, &arena));
    const int64_t now = store_now(store);
    struct scanner *scanner = NULL;
    int rc = arena_check(&arena, &call->error);
    if (rc == 0)
        rc = scanner_open(store, query->table, &request, &scanner, call);
    struct rows batch = {0};
    bool found = false;
    while (rc >= 0 && !found && (rc = scanner_next(scanner, &batch, call)) > 0) {
        found = slice_equal(batch.rows[batch.count - 1].key, key);
        for (size_t i = 0; counts && i < batch.count; i++)
            if (!batch.rows[i].partial && !slice_equal(batch.rows[i].key, key))
                count_row(query, batch.rows[i].key);
    }
    if (counts)
        query->count.valid_until = MIN(query->count.valid_until, time_after(now, batch.valid_ms));
    scanner_close(scanner);
    arena_free(&arena);
    return rc < 0 ? rc : found;
}

/* Returns whether the count has to go on, from `resume_at`, to tell of `key`. It moves `counted_to` before
 * the scan opens, so that no change which the scan misses goes unnoted. */
static bool aim_count(struct query_cache *cache, struct query *query, struct slice key)
{
    const int64_t now = store_now(cache->store);
    pthread_mutex_lock(&cache->mutex);
    if (query->counted_to.len == 0 || now >= query->count.valid_until) {
        buffer_clear(&query->counted_to);
        query->count.rows = 0;
        query->count.valid_until = NEVER;
    }
    const struct slice counted_to = buffer_slice(&query->counted_to);
    const bool ahead = counted_to.len == 0 || !comes_before(query, key, counted_to);
    if (ahead) {
        const struct buffer spare = query->resume_at;
        query->resume_at = query->counted_to;
        query->counted_to = spare;
        buffer_set(&query->counted_to, key); /* left empty if memory runs out, which only loses the count */
    }
    pthread_mutex_unlock(&cache->mutex);
    return ahead;
}

static int selects(struct query_cache *cache, struct query *query, struct slice key, struct call *call)
{
    const struct scan_request *asked = &query->terms.request;
    if (filter_spans_rows(asked->scan.filter))
        return scan_to(cache->store, query, *asked, slice_of(""), key, false, call);
    if (asked->offset == 0 && !asked->limited)
        return scan_to(cache->store, query, *asked, key, key, false, call);

    const struct count *count = &query->count;
    struct scan_request rest = *asked;
    rest.offset = 0;
    if (aim_count(cache, query, key)) {
        rest.limit = asked->offset + asked->limit - count->rows;
        const int rc = scan_to(cache->store, query, rest, buffer_slice(&query->resume_at), key, true, call);
        if (count->first.failed || count->last.failed)
            return error_no_memory(&call->error);
        return rc > 0 ? count->rows >= asked->offset : rc;
    }
    if (count->rows <= asked->offset || comes_before(query, key, buffer_slice(&count->first)) ||
        comes_before(query, buffer_slice(&count->last), key))
        return 0;
    return scan_to(cache->store, query, rest, key, key, false, call);
}

int query_selects(struct query_cache *cache, const char *table, const char *terms, struct slice key,
                  struct call *call)
{
    struct query *query;
    int rc = take_query(cache, table, terms, &query, call);
    if (rc < 0)
        return rc;
    rc = selects(cache, query, key, call);
    give_back(cache, query, rc < 0);
    return rc;
}

/* ---- The cache itself ---- */

struct query_cache *query_cache_new(struct store *store)
{
    struct query_cache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (struct query_cache){
        .listener.committed = note_change, .store = store, .mutex = PTHREAD_MUTEX_INITIALIZER};
    store_add_listener(store, &cache->listener);
    return cache;
}

void query_cache_free(struct query_cache *cache)
{
    if (!cache)
        return;
    store_remove_listener(cache->store, &cache->listener);
    while (cache->queries) {
        struct query *query = cache->queries;
        cache->queries = query->next;
        query_free(query);
    }
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}
