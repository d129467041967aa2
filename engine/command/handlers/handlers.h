/* The handlers of all commands, grouped by the file that defines them. */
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
    command_test_state, command_list_snapshots, command_list_table_snapshots;

/* namespaces.c */
command_handler command_create_namespace, command_alter_namespace, command_drop_namespace,
    command_describe_namespace;

/* define.c */
command_handler command_create, command_alter, command_alter_status, command_clone_table_schema;

/* describe.c */
command_handler command_describe;

/* administer.c */
command_handler command_change_state, command_truncate, command_rewrite_files, command_split,
    command_merge_region, command_balancer, command_move, command_snapshot, command_clone_snapshot,
    command_use_snapshot;

/* question.c */
command_handler command_ask_about_all;

/* regions.c */
command_handler command_list_regions, command_locate_region, command_get_splits;

/* write.c */
command_handler command_put, command_delete, command_deleteall, command_advance_counter, command_append,
    command_check_and_apply;

/* read.c */
command_handler command_read_rows, command_get_counter;

/* status.c */
command_handler command_status, command_version, command_whoami;

/* help.c */
command_handler command_help, command_table_help, command_show_filters, command_exit;
