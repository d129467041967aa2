/* Listens for the store's changes, and updates the kernel's caches and the open files to match. */
#pragma once

#include "fs/tree/node.h"

void listener_start(struct fs *fs);
void listener_stop(struct fs *fs);

/* After a rename, invalidates `top` and all below it. Their attributes differ, and they may expire sooner. */
void listener_note_move(struct fs *fs, struct node *top);
