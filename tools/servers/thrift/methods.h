/* Declares the methods of the Thrift service `Hbase`, and their handlers. */
#pragma once

#include "tools/servers/thrift/request.h"

enum method_flag {
    METHOD_THROWS_ILLEGAL_ARGUMENT = 1, /* The method may throw this besides IOError. */
    METHOD_THROWS_NOTHING = 2,
};

struct thrift_method {
    const char *name;
    int (*handle)(struct thrift_request *request);
    unsigned flags;
    member_table arguments;
};

/* Returns NULL if no method has this name. */
const struct thrift_method *thrift_method_find(const char *name);

MUST_CHECK int thrift_method_decode(const struct thrift_method *method, struct slice body, bool compact,
                                    struct thrift_arguments *args, struct arena *arena, struct error *err);

/* tables.c */
int thrift_create_table(struct thrift_request *request);
int thrift_delete_table(struct thrift_request *request);
int thrift_enable_table(struct thrift_request *request);
int thrift_disable_table(struct thrift_request *request);
int thrift_is_table_enabled(struct thrift_request *request);
int thrift_compact(struct thrift_request *request);
int thrift_major_compact(struct thrift_request *request);
int thrift_table_names(struct thrift_request *request);
int thrift_table_states(struct thrift_request *request);
int thrift_column_descriptors(struct thrift_request *request);
int thrift_table_regions(struct thrift_request *request);
int thrift_region_info(struct thrift_request *request);
int thrift_server_type(struct thrift_request *request);
int thrift_cluster_id(struct thrift_request *request);

/* gets.c */
int thrift_get_cells(struct thrift_request *request);
int thrift_get_row(struct thrift_request *request);
int thrift_get_rows(struct thrift_request *request);

/* mutations.c */
int thrift_mutate_row(struct thrift_request *request);
int thrift_mutate_rows(struct thrift_request *request);
int thrift_delete(struct thrift_request *request);
int thrift_check_and_put(struct thrift_request *request);
int thrift_atomic_increment(struct thrift_request *request);
int thrift_increment(struct thrift_request *request);
int thrift_increment_rows(struct thrift_request *request);
int thrift_append(struct thrift_request *request);

/* scans.c */
int thrift_scanner_open(struct thrift_request *request);
int thrift_scanner_get(struct thrift_request *request);
int thrift_scanner_close(struct thrift_request *request);
