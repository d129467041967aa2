#include "engine/filter/tree.h"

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
