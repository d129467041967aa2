/* What a cell shares with the files of its single versions. */
#pragma once

#include "fs/request/request.h"

int cell_stat(struct request *request, struct node *node, struct attributes *attributes);
int cell_open(struct request *request, struct node *node);
