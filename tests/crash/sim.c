#include "tests/crash/sim.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/crash/sim_file.h"

#define FREE_BYTES (4 * GIB)

struct sim_path {
    char text[80];
};

/* A name, or an open descriptor; a closed one has an empty path. */
struct link {
    struct sim_path path;
    size_t file;
    bool locks; /* this descriptor holds the file's lock */
};

/* Either path may be empty: this makes, removes or renames. */
struct name_change {
    struct sim_path from;
    struct sim_path to;
    size_t file;
};

#define FILES(sim) BUFFER_ITEMS(&(sim)->files, struct sim_file)
#define FILE_COUNT(sim) BUFFER_COUNT(&(sim)->files, struct sim_file)
#define LINKS(buffer) BUFFER_ITEMS(buffer, struct link)
#define LINK_COUNT(buffer) BUFFER_COUNT(buffer, struct link)
#define CHANGES(sim) BUFFER_ITEMS(&(sim)->unsynced_changes, struct name_change)
#define CHANGE_COUNT(sim) BUFFER_COUNT(&(sim)->unsynced_changes, struct name_change)

static _Thread_local bool working;

bool sim_is_working(void)
{
    return working;
}

const char *sim_call_name(enum sim_call call)
{
    static const char *const names[SIM_CALLS] = {
        "open",  "size",     "read",     "map",  "list",     "lock",     "space",  "create",
        "write", "allocate", "truncate", "sync", "make_dir", "sync_dir", "rename", "remove",
    };
    return names[call];
}

/* ---- Names ---- */

static struct sim_path parent_of(struct sim_path path)
{
    char *slash = strrchr(path.text, '/');
    slash[slash == path.text] = '\0';
    return path;
}

static struct sim_path path_of(const char *text)
{
    struct sim_path path = {0};
    assert(text[0] == '/' && strlen(text) < sizeof path.text);
    memcpy(path.text, text, strlen(text) + 1);
    return strcmp(basename(text), "..") == 0 ? parent_of(parent_of(path)) : path;
}

static bool lies_in(struct sim_path path, struct sim_path directory)
{
    return path.text[1] != '\0' && strcmp(parent_of(path).text, directory.text) == 0;
}

static struct link *find(const struct buffer *links, struct sim_path path)
{
    for (size_t i = 0; i < LINK_COUNT(links); i++)
        if (strcmp(LINKS(links)[i].path.text, path.text) == 0)
            return &LINKS(links)[i];
    return NULL;
}

static void unlink_from(struct buffer *links, struct link *link)
{
    assert(links->data);
    links->len -= sizeof *link;
    *link = LINKS(links)[LINK_COUNT(links)];
}

static void apply(struct buffer *names, const struct name_change *change)
{
    struct link *from = find(names, change->from);
    if (from && from->file == change->file)
        unlink_from(names, from);
    if (change->to.text[0] == '\0')
        return;
    struct link *to = find(names, change->to);
    *(to ? to : (struct link *)buffer_push(names, sizeof *to)) =
        (struct link){.path = change->to, .file = change->file};
}

static void change_name(struct sim *sim, struct name_change change)
{
    apply(&sim->names, &change);
    buffer_add(&sim->unsynced_changes, slice_at(&change, sizeof change));
}

static int add_file(struct sim *sim, struct sim_path path, bool is_directory)
{
    if (!find(&sim->names, parent_of(path)))
        return -ENOENT;
    change_name(sim, (struct name_change){.to = path, .file = FILE_COUNT(sim)});
    buffer_add(&sim->files,
               slice_at(&(struct sim_file){.is_directory = is_directory}, sizeof(struct sim_file)));
    return 0;
}

static void free_unreachable_files(struct sim *sim)
{
    bool *reached = calloc(FILE_COUNT(sim), sizeof *reached);
    const struct buffer *lists[] = {&sim->names, &sim->durable_names, &sim->handles};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < LINK_COUNT(lists[i]); j++)
            reached[LINKS(lists[i])[j].file] = true;
    for (size_t i = 0; i < CHANGE_COUNT(sim); i++)
        reached[CHANGES(sim)[i].file] = true;
    for (size_t i = 0; i < FILE_COUNT(sim); i++)
        if (!reached[i] && !FILES(sim)[i].mapped)
            sim_file_free(&FILES(sim)[i]);
    free(reached);
}

/* ---- Entering and leaving a call ---- */

static struct sim *enter(const struct env *env)
{
    struct sim *sim = (struct sim *)env;
    pthread_mutex_lock(&sim->lock);
    working = true;
    return sim;
}

static int leave(struct sim *sim, int rc)
{
    working = false;
    pthread_mutex_unlock(&sim->lock);
    return rc;
}

static int watch(const struct env *env, enum sim_call call, const char *path)
{
    const struct sim *sim = (const struct sim *)env;
    return sim->watch ? sim->watch(sim->context, call, path) : 0;
}

static struct link *handle_of(struct sim *sim, int fd)
{
    assert(fd >= 0 && (size_t)fd < LINK_COUNT(&sim->handles) &&
           LINKS(&sim->handles)[fd].path.text[0] != '\0');
    return &LINKS(&sim->handles)[fd];
}

/* A call on an open file. */
struct visit {
    struct sim *sim;
    struct sim_file *file;
    int rc;
};

static struct visit enter_file(const struct env *env, enum sim_call call, int fd)
{
    struct sim *sim = enter(env);
    const struct link handle = *handle_of(sim, fd);
    leave(sim, 0);
    const int rc = watch(env, call, handle.path.text);
    enter(env);
    return (struct visit){sim, &FILES(sim)[handle.file], rc};
}

/* ---- Calls on files ---- */

static int open_name(struct sim *sim, struct sim_path path, int *fd)
{
    const struct link *name = find(&sim->names, path);
    if (!name)
        return -ENOENT;
    struct link *handle = find(&sim->handles, (struct sim_path){0});
    if (!handle)
        handle = buffer_push(&sim->handles, sizeof *handle);
    *handle = *name;
    *fd = (int)(handle - LINKS(&sim->handles));
    return 0;
}

static int sim_open(const struct env *env, const char *path, enum env_mode mode, int *fd)
{
    int rc = watch(env, mode == ENV_CREATE ? SIM_CREATE : SIM_OPEN, path);
    struct sim *sim = enter(env);
    if (rc == 0 && mode == ENV_CREATE && !find(&sim->names, path_of(path)))
        rc = add_file(sim, path_of(path), false);
    if (rc == 0)
        rc = open_name(sim, path_of(path), fd);
    if (rc == 0 && mode == ENV_CREATE)
        sim_file_resize(&FILES(sim)[handle_of(sim, *fd)->file], 0);
    return leave(sim, rc);
}

static void sim_close(const struct env *env, int fd)
{
    struct sim *sim = enter(env);
    struct link *handle = handle_of(sim, fd);
    if (handle->locks)
        FILES(sim)[handle->file].locked = false;
    *handle = (struct link){0};
    leave(sim, 0);
}

static int sim_size(const struct env *env, int fd, uint64_t *size)
{
    const struct visit visit = enter_file(env, SIM_SIZE, fd);
    if (visit.rc == 0)
        *size = visit.file->cached.size;
    return leave(visit.sim, visit.rc);
}

static int sim_read(const struct env *env, int fd, uint64_t offset, void *to, size_t len)
{
    struct visit visit = enter_file(env, SIM_READ, fd);
    if (visit.rc == 0 && (offset > visit.file->cached.size || len > visit.file->cached.size - offset))
        visit.rc = -ENODATA;
    if (visit.rc == 0)
        sim_file_read(visit.file, offset, to, len);
    else
        memset(to, '?', len);
    return leave(visit.sim, visit.rc);
}

static int sim_write(const struct env *env, int fd, uint64_t offset, struct slice bytes)
{
    const struct visit visit = enter_file(env, SIM_WRITE, fd);
    sim_file_write(visit.file, offset,
                   visit.rc == 0 ? bytes
                                 : slice_head(bytes, bytes.len / 2 / SIM_WORD_BYTES * SIM_WORD_BYTES));
    return leave(visit.sim, visit.rc);
}

static int sim_allocate(const struct env *env, int fd, uint64_t size)
{
    const struct visit visit = enter_file(env, SIM_ALLOCATE, fd);
    sim_file_resize(visit.file, MAX(visit.file->cached.size, visit.rc == 0 ? size : size / 2));
    return leave(visit.sim, visit.rc);
}

static int sim_truncate(const struct env *env, int fd, uint64_t size)
{
    const struct visit visit = enter_file(env, SIM_TRUNCATE, fd);
    if (visit.rc == 0)
        sim_file_resize(visit.file, size);
    return leave(visit.sim, visit.rc);
}

static int sim_map(const struct env *env, int fd, size_t size, uint8_t **address)
{
    struct visit visit = enter_file(env, SIM_MAP, fd);
    if (visit.rc == 0 && visit.sim->refuses_maps)
        visit.rc = -ENODEV;
    assert(size <= visit.file->cached.size);
    if (visit.rc == 0)
        *address = sim_file_map(visit.file);
    return leave(visit.sim, visit.rc);
}

static void sim_unmap(const struct env *env, uint8_t *address, UNUSED size_t size)
{
    struct sim *sim = enter(env);
    struct sim_file *file = FILES(sim);
    while (!file->mapped || file->cached.stored.data != address)
        file++;
    sim_file_unmap(file);
    leave(sim, 0);
}

static int sim_map_over(UNUSED const struct env *env, UNUSED int fd, UNUSED uint64_t offset,
                        UNUSED struct slice pages)
{
    return -ENODEV;
}

static int sim_sync(const struct env *env, int fd)
{
    const struct visit visit = enter_file(env, SIM_SYNC, fd);
    (visit.rc == 0 ? sim_file_sync : sim_file_fail_sync)(visit.file);
    return leave(visit.sim, visit.rc);
}

/* ---- Calls on names ---- */

static int sim_make_dir(const struct env *env, const char *path)
{
    int rc = watch(env, SIM_MAKE_DIR, path);
    struct sim *sim = enter(env);
    if (rc == 0)
        rc = find(&sim->names, path_of(path)) ? -EEXIST : add_file(sim, path_of(path), true);
    return leave(sim, rc);
}

static int sim_open_dir(const struct env *env, const char *path, int *fd)
{
    return sim_open(env, path, ENV_READ, fd);
}

static int sim_sync_dir(const struct env *env, int fd)
{
    const struct sim_path path = handle_of(enter(env), fd)->path;
    leave((struct sim *)env, 0);
    const int rc = watch(env, SIM_SYNC_DIR, path.text);
    if (rc < 0)
        return rc;
    struct sim *sim = enter(env);
    size_t kept = 0;
    for (size_t i = 0; i < CHANGE_COUNT(sim); i++) {
        const struct name_change *change = &CHANGES(sim)[i];
        if (lies_in(change->to.text[0] ? change->to : change->from, path))
            apply(&sim->durable_names, change);
        else
            CHANGES(sim)[kept++] = *change;
    }
    sim->unsynced_changes.len = kept * sizeof(struct name_change);
    free_unreachable_files(sim);
    return leave(sim, 0);
}

static int sim_list_dir(const struct env *env, const char *path,
                        int (*visit)(void *context, const char *name), void *context)
{
    int rc = watch(env, SIM_LIST, path);
    struct sim *sim = enter(env);
    struct buffer names = {0};
    buffer_add(&names, buffer_slice(&sim->names));
    leave(sim, 0);
    if (rc == 0 && !find(&names, path_of(path)))
        rc = -ENOENT;
    for (size_t i = 0; rc == 0 && i < LINK_COUNT(&names); i++)
        if (lies_in(LINKS(&names)[i].path, path_of(path)))
            rc = visit(context, basename(LINKS(&names)[i].path.text));
    buffer_free(&names);
    return rc;
}

static int sim_lock(const struct env *env, int fd, UNUSED bool shared)
{
    struct visit visit = enter_file(env, SIM_LOCK, fd);
    if (visit.rc == 0 && visit.file->locked)
        visit.rc = -EAGAIN;
    if (visit.rc == 0)
        visit.file->locked = handle_of(visit.sim, fd)->locks = true;
    return leave(visit.sim, visit.rc);
}

static int move_name(const struct env *env, struct sim_path from, struct sim_path to)
{
    struct sim *sim = enter(env);
    const struct link *name = find(&sim->names, from);
    if (name)
        change_name(sim, (struct name_change){from, to, name->file});
    return leave(sim, name ? 0 : -ENOENT);
}

static int sim_rename(const struct env *env, const char *from, const char *to)
{
    const int rc = watch(env, SIM_RENAME, from);
    const int moved = rc == 0 || rc == -EIO ? move_name(env, path_of(from), path_of(to)) : 0;
    return rc < 0 ? rc : moved;
}

static int sim_remove(const struct env *env, const char *path)
{
    const int rc = watch(env, SIM_REMOVE, path);
    return rc < 0 ? rc : move_name(env, path_of(path), (struct sim_path){0});
}

static int sim_space(const struct env *env, const char *path, struct statvfs *space)
{
    *space = (struct statvfs){.f_frsize = 1, .f_blocks = FREE_BYTES, .f_bavail = FREE_BYTES};
    return watch(env, SIM_SPACE, path);
}

static int64_t sim_now_ms(const struct env *env)
{
    return ((const struct sim *)env)->now;
}

/* A player sets the time of day as it likes, and none elapses meanwhile. */
static int64_t sim_steady_ms(UNUSED const struct env *env)
{
    return 0;
}

/* ---- Whole disks ---- */

static struct sim *allocate_sim(int64_t now)
{
    struct sim *sim = malloc(sizeof *sim);
    if (!sim)
        abort();
    *sim = (struct sim){
        .env = {.now_ms = sim_now_ms,
                .steady_ms = sim_steady_ms,
                .open = sim_open,
                .close = sim_close,
                .size = sim_size,
                .read = sim_read,
                .write = sim_write,
                .allocate = sim_allocate,
                .truncate = sim_truncate,
                .map = sim_map,
                .unmap = sim_unmap,
                .map_over = sim_map_over,
                .sync = sim_sync,
                .make_dir = sim_make_dir,
                .open_dir = sim_open_dir,
                .sync_dir = sim_sync_dir,
                .list_dir = sim_list_dir,
                .lock = sim_lock,
                .rename = sim_rename,
                .remove = sim_remove,
                .space = sim_space},
        .now = now,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return sim;
}

struct sim *sim_new(void)
{
    struct sim *sim = allocate_sim(1000000);
    const struct name_change root = {.to = path_of("/")};
    apply(&sim->names, &root);
    apply(&sim->durable_names, &root);
    buffer_add(&sim->files, slice_at(&(struct sim_file){.is_directory = true}, sizeof(struct sim_file)));
    return sim;
}

size_t sim_free(struct sim *sim)
{
    size_t open = 0;
    for (size_t i = 0; i < LINK_COUNT(&sim->handles); i++)
        open += LINKS(&sim->handles)[i].path.text[0] != '\0';
    for (size_t i = 0; i < FILE_COUNT(sim); i++) {
        open += FILES(sim)[i].mapped;
        sim_file_free(&FILES(sim)[i]);
    }
    buffer_free(&sim->files);
    buffer_free(&sim->names);
    buffer_free(&sim->durable_names);
    buffer_free(&sim->unsynced_changes);
    buffer_free(&sim->handles);
    free(sim);
    return open;
}

struct sim *sim_copy(struct sim *sim)
{
    enter(&sim->env);
    struct sim *copy = allocate_sim(sim->now);
    copy->refuses_maps = sim->refuses_maps;
    for (size_t i = 0; i < FILE_COUNT(sim); i++)
        sim_file_copy(buffer_push(&copy->files, sizeof(struct sim_file)), &FILES(sim)[i]);
    buffer_add(&copy->names, buffer_slice(&sim->names));
    buffer_add(&copy->durable_names, buffer_slice(&sim->durable_names));
    buffer_add(&copy->unsynced_changes, buffer_slice(&sim->unsynced_changes));
    leave(sim, 0);
    return copy;
}

void sim_cut_power(struct sim *sim, struct random *random)
{
    static const unsigned percents[] = {0, 50, 50, 90, 100};
    const unsigned names_percent = RANDOM_PICK(random, percents);
    for (size_t i = 0; i < CHANGE_COUNT(sim); i++)
        if (random_chance(random, names_percent))
            apply(&sim->durable_names, &CHANGES(sim)[i]);
    buffer_clear(&sim->unsynced_changes);
    for (size_t i = LINK_COUNT(&sim->durable_names); i-- > 0;)
        if (!find(&sim->durable_names, parent_of(LINKS(&sim->durable_names)[i].path)))
            unlink_from(&sim->durable_names, &LINKS(&sim->durable_names)[i]);
    buffer_set(&sim->names, buffer_slice(&sim->durable_names));
    for (size_t i = 0; i < LINK_COUNT(&sim->names); i++)
        sim_file_cut(&FILES(sim)[LINKS(&sim->names)[i].file], RANDOM_PICK(random, percents), random);
}

size_t sim_count_names(struct sim *sim, const char *pattern)
{
    size_t count = 0;
    enter(&sim->env);
    for (size_t i = 0; i < LINK_COUNT(&sim->names); i++) {
        count += fnmatch(pattern, LINKS(&sim->names)[i].path.text, 0) == 0;
    }
    leave(sim, 0);
    return count;
}
