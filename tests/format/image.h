/* The files of a data directory, in memory. */
#pragma once

#include "engine/base/buffer.h"

#define IMAGE_FILES_MAX 40

struct image_file {
    char name[32];
    struct buffer bytes;
    bool missing;
};

/* Ordered by name, and without RESERVE and subdirectories. */
struct image {
    struct image_file files[IMAGE_FILES_MAX];
    size_t count;
};

void image_take(struct image *image, const char *directory);
void image_free(struct image *image);

/* Makes the directory hold the image and nothing else. */
void image_lay(const struct image *image, const char *directory);

void assert_holds_image(const char *directory, const struct image *image);
