/* What a cell shares with the files of its single versions. */
#pragma once

#include "fs/request/request.h"

int cell_stat(struct request *request, struct node *node, struct facts *facts);
int cell_open(struct request *request, struct node *node);
