/* The methods of the service `Hbase`. */
#pragma once

#include "tools/servers/thrift/request.h"

enum method_flag {
    METHOD_THROWS_ILLEGAL_ARGUMENT = 1, /* besides IOError */
    METHOD_THROWS_NOTHING = 2,
};

struct method {
    const char *name;
    int (*handle)(struct request *request);
    unsigned flags;
    member_table arguments;
};

/* NULL if there is none. */
const struct method *method_find(const char *name);

MUST_CHECK int method_decode(const struct method *method, struct slice body, bool compact,
                             struct arguments *args, struct arena *arena, struct error *err);

/* tables.c */
int handle_create_table(struct request *request);
int handle_delete_table(struct request *request);
int handle_enable_table(struct request *request);
int handle_disable_table(struct request *request);
int handle_is_table_enabled(struct request *request);
int handle_compact(struct request *request);
int handle_major_compact(struct request *request);
int handle_table_names(struct request *request);
int handle_table_states(struct request *request);
int handle_column_descriptors(struct request *request);
int handle_table_regions(struct request *request);
int handle_region_info(struct request *request);
int handle_server_type(struct request *request);
int handle_cluster_id(struct request *request);

/* gets.c */
int handle_get_cells(struct request *request);
int handle_get_row(struct request *request);
int handle_get_rows(struct request *request);

/* mutations.c */
int handle_mutate_row(struct request *request);
int handle_mutate_rows(struct request *request);
int handle_delete(struct request *request);
int handle_check_and_put(struct request *request);
int handle_atomic_increment(struct request *request);
int handle_increment(struct request *request);
int handle_increment_rows(struct request *request);
int handle_append(struct request *request);

/* scans.c */
int handle_scanner_open(struct request *request);
int handle_scanner_get(struct request *request);
int handle_scanner_close(struct request *request);
