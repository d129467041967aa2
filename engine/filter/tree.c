#include "engine/filter/tree.h"

#include <stdlib.h>

#include "engine/filter/comparison.h"

struct filter_tree *tree_of(struct filter **filter)
{
    if (*filter)
        return CONTAINER_OF(*filter, struct filter_tree, root);
    struct filter_tree *tree = calloc(1, sizeof *tree);
    if (tree) {
        tree->root.kind = FILTER_AND;
        *filter = &tree->root;
    }
    return tree;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    struct filter_tree *tree = tree_of(&filter);
    for (struct prepared_operand *prepared = tree->prepared; prepared; prepared = prepared->next)
        pattern_free(prepared->pattern);
    arena_free(&tree->arena);
    free(tree);
}

struct filter *tree_new_node(struct filter_tree *tree, enum filter_kind kind)
{
    struct filter *node = ARENA_NEW(&tree->arena, struct filter, 1);
    if (node)
        node->kind = kind;
    return node;
}

static struct filter **list_end(struct filter **link)
{
    while (*link)
        link = &(*link)->next;
    return link;
}

struct filter **operands_append(struct filter **end, enum filter_kind kind, struct filter *node)
{
    *end = node->kind == kind ? node->operands : node;
    return list_end(end);
}

int tree_add_term(struct filter_tree *tree, struct filter *node, struct error *err)
{
    if (tree->arena.failed)
        return error_no_memory(err);
    operands_append(list_end(&tree->root.operands), FILTER_AND, node);
    return 0;
}

int tree_prepare(struct filter_tree *tree, struct comparison *test, struct error *err)
{
    struct prepared_operand *prepared = ARENA_NEW(&tree->arena, struct prepared_operand, 1);
    if (!prepared)
        return error_no_memory(err);
    prepared->next = tree->prepared;
    tree->prepared = prepared;
    test->prepared = prepared;
    return comparison_prepare(test, prepared, err);
}

unsigned filter_kinds(const struct filter *node)
{
    unsigned kinds = KIND(node->kind);
    for (const struct filter *operand = node->operands; operand; operand = operand->next)
        kinds |= filter_kinds(operand);
    return kinds;
}

bool filter_any(const struct filter *node, bool (*holds)(const struct filter *node))
{
    for (const struct filter *operand = node->operands; operand; operand = operand->next)
        if (filter_any(operand, holds))
            return true;
    return holds(node);
}

bool filter_watches_keys(const struct filter *node)
{
    return node->kind == FILTER_WHILE && (filter_kinds(node) & KINDS_TESTING_KEYS);
}
