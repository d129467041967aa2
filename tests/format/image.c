#include "tests/format/image.h"

#include <dirent.h>
#include <sys/stat.h>

#include "engine/lsm/disk/disk.h"
#include "tests/support/scratch_store.h"

static int is_imaged(const struct dirent *entry)
{
    return entry->d_type != DT_DIR && strcmp(entry->d_name, RESERVE_NAME) != 0;
}

void image_take(struct image *image, const char *directory)
{
    struct error err;
    struct disk disk;
    struct dirent **entries;
    const int count = scandir(directory, &entries, is_imaged, alphasort);
    assert_in_range(count, 0, IMAGE_FILES_MAX);
    assert_succeeds(disk_init(&disk, &posix_env, directory, true, &err), &err);
    *image = (struct image){.count = (size_t)count};
    for (int i = 0; i < count; i++) {
        struct image_file *file = &image->files[i];
        (void)snprintf(file->name, sizeof file->name, "%.31s", entries[i]->d_name);
        assert_succeeds(disk_read_whole(&disk, file->name, &file->bytes, &err), &err);
        free(entries[i]);
    }
    free((void *)entries);
    disk_free(&disk);
}

void image_free(struct image *image)
{
    for (size_t i = 0; i < image->count; i++)
        buffer_free(&image->files[i].bytes);
}

void image_lay(const struct image *image, const char *directory)
{
    struct error err;
    struct disk disk;
    struct env unsynced = posix_env;
    unsynced.sync = sandbox_sync;
    nftw(directory, sandbox_remove, 16, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(mkdir(directory, 0700), 0);
    assert_succeeds(disk_init(&disk, &unsynced, directory, false, &err), &err);
    for (const struct image_file *file = image->files; file < image->files + image->count; file++)
        if (!file->missing)
            assert_succeeds(disk_write_whole(&disk, file->name, buffer_slice(&file->bytes), &err), &err);
    disk_free(&disk);
}

void assert_holds_image(const char *directory, const struct image *image)
{
    struct image found;
    image_take(&found, directory);
    size_t at = 0;
    for (const struct image_file *file = image->files; file < image->files + image->count; file++) {
        if (file->missing)
            continue;
        assert_string_equal(found.files[at].name, file->name);
        assert_true(slice_equal(buffer_slice(&found.files[at++].bytes), buffer_slice(&file->bytes)));
    }
    assert_int_equal(found.count, at);
    image_free(&found);
}
