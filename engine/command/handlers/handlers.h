/* The handlers that the table of commands names, by the file that holds them. */
#pragma once

#include "engine/command/call/invocation.h"
#include "engine/command/handlers/commands.h"
#include "engine/command/handlers/reports.h"

typedef int command_handler(struct invocation *invocation);

/* Sets the invocation's table and region from a region's name. */
MUST_CHECK int argument_region(struct invocation *invocation, const struct value *value);

/* Takes the next argument, a pattern, and gives the full names of the tables that it matches. */
MUST_CHECK int argument_matching_tables(struct invocation *invocation, const char ***tables, size_t *count);

/* catalog.c */
command_handler command_list_namespace, command_list_namespace_tables, command_list, command_exists,
    command_is_enabled, command_is_disabled, command_list_snapshots, command_list_table_snapshots;

/* namespaces.c */
command_handler command_create_namespace, command_alter_namespace, command_drop_namespace,
    command_describe_namespace;

/* define.c */
command_handler command_create, command_alter, command_alter_status, command_clone_table_schema;

/* describe.c */
command_handler command_describe;

/* administer.c */
command_handler command_enable, command_disable, command_drop, command_truncate, command_truncate_preserve,
    command_flush, command_compact, command_major_compact, command_split, command_merge_region,
    command_balancer, command_move, command_snapshot, command_clone_snapshot, command_restore_snapshot,
    command_delete_snapshot;

/* question.c */
command_handler command_disable_all, command_enable_all, command_drop_all;

/* regions.c */
command_handler command_list_regions, command_locate_region, command_get_splits;

/* write.c */
command_handler command_put, command_delete, command_deleteall, command_incr, command_add, command_append,
    command_check_and_put, command_check_and_delete;

/* read.c */
command_handler command_get, command_scan, command_count, command_get_counter;

/* status.c */
command_handler command_status, command_version, command_whoami;

/* help.c */
command_handler command_help, command_table_help, command_show_filters, command_exit;
