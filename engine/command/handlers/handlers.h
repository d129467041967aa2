/* The handlers that the table of commands names, by the file that holds them. */
#pragma once

#include "engine/command/call/invocation.h"
#include "engine/command/handlers/commands.h"
#include "engine/command/handlers/reports.h"

typedef int command_handler(struct invocation *invocation);

/* Sets the invocation's table and region from a region's name. */
MUST_CHECK int read_region(struct invocation *invocation, const struct value *value);

/* Takes the next argument, a pattern, and gives the full names of the tables that it matches. */
MUST_CHECK int read_matching_tables(struct invocation *invocation, const char ***tables, size_t *count);

/* catalog.c */
command_handler run_list_namespace, run_list_namespace_tables, run_list, run_exists, run_is_enabled,
    run_is_disabled, run_list_snapshots, run_list_table_snapshots;

/* namespaces.c */
command_handler run_create_namespace, run_alter_namespace, run_drop_namespace, run_describe_namespace;

/* define.c */
command_handler run_create, run_alter, run_alter_status, run_clone_table_schema;

/* describe.c */
command_handler run_describe;

/* administer.c */
command_handler run_enable, run_disable, run_drop, run_truncate, run_truncate_preserve, run_flush,
    run_compact, run_major_compact, run_split, run_merge_region, run_balancer, run_move, run_snapshot,
    run_clone_snapshot, run_restore_snapshot, run_delete_snapshot;

/* question.c */
command_handler run_disable_all, run_enable_all, run_drop_all;

/* regions.c */
command_handler run_list_regions, run_locate_region, run_get_splits;

/* write.c */
command_handler run_put, run_delete, run_deleteall, run_incr, run_add, run_append, run_check_and_put,
    run_check_and_delete;

/* read.c */
command_handler run_get, run_scan, run_count, run_get_counter;

/* status.c */
command_handler run_status, run_version, run_whoami;

/* help.c */
command_handler run_help, run_table_help, run_show_filters, run_exit;
