/* The content of one file of the simulated disk, as programs see it and as a power cut would leave it. */
#pragma once

#include "engine/base/buffer.h"
#include "tests/support/random.h"

#define SIM_WORD_BYTES 8 /* is never torn */

/* The bytes from `stored.len` to `size` are zeros. */
struct sim_image {
    struct buffer stored;
    uint64_t size;
};

struct sim_file {
    bool is_directory;
    bool locked;
    bool mapped;
    struct sim_image cached;
    struct sim_image durable;
    struct buffer abandoned; /* a flag for each sector that a failed sync left clean, though unwritten */
};

void sim_file_copy(struct sim_file *to, const struct sim_file *from);
void sim_file_free(struct sim_file *file);

void sim_file_read(const struct sim_file *file, uint64_t offset, uint8_t *to, size_t len);
void sim_file_write(struct sim_file *file, uint64_t offset, struct slice bytes);
void sim_file_resize(struct sim_file *file, uint64_t size);
uint8_t *sim_file_map(struct sim_file *file);
void sim_file_unmap(struct sim_file *file);
void sim_file_sync(struct sim_file *file);

/* As Linux does it: what was not synced stays readable, but no later sync writes it unless it is written
 * again. */
void sim_file_fail_sync(struct sim_file *file);

/* Keeps about `percent` of what was not synced. Bytes that did not change are never harmed. */
void sim_file_cut(struct sim_file *file, unsigned percent, struct random *random);
