/* Hears of the store's changes, and brings the kernel's caches and the open files into line with them. */
#pragma once

#include "fs/tree/node.h"

void listener_start(struct fs *fs);
void listener_stop(struct fs *fs);

/* A node has moved, so it and all below it have other attributes now, and may expire sooner. */
void listener_note_move(struct fs *fs, struct node *top);
