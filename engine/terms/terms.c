#include "engine/terms/terms.h"

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/base/text/suggest.h"

static int refuse_unknown(struct grammar grammar, struct slice name, struct error *err)
{
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < grammar.count; i++)
        suggestion_consider(&suggestion, grammar.terms[i].name);
    if (suggestion.best)
        return error_set(err, -EINVAL, "unknown term; did you mean %s?", suggestion.best);
    return error_set(err, -EINVAL, "unknown term; cellfs-query(7) lists them");
}

/* Parses one term. `seen` has a bit for each term of the grammar, to detect one that is given twice. */
static int take_term(struct grammar grammar, struct slice text, uint32_t *seen, void *into,
                     struct arena *arena, struct error *err)
{
    struct slice name;
    struct term_value value = {.arena = arena};
    const bool has_value = slice_cut(text, '=', &name, &value.typed);
    size_t index = 0;
    while (index < grammar.count && !slice_is(name, grammar.terms[index].name))
        index++;
    if (index == grammar.count)
        return has_value ? refuse_unknown(grammar, name, err) : error_set(err, -ENOENT, "not a term");

    const struct term *term = &grammar.terms[index];
    if (has_value && !term->example)
        return error_set(err, -EINVAL, "%s takes no value", term->name);
    if (!has_value && term->example)
        return error_set(err, -EINVAL, "it needs a value, as in %s=%s", term->name, term->example);
    if (!term->repeats && (*seen >> index & 1))
        return error_set(err, -EINVAL, "%s is given twice", term->name);
    *seen |= 1U << index;
    if (!has_value) {
        *(bool *)((char *)into + term->flag) = true;
        return 0;
    }
    value.bytes = unescape_copy(arena, value.typed);
    const int rc = arena_check(arena, err);
    return rc < 0 ? rc : term->take(into, value, err);
}

int terms_parse(struct grammar grammar, const char *list, void *into, struct arena *arena, struct error *err)
{
    uint32_t seen = 0;
    for (struct slice rest = slice_of(list), text; rest.len > 0;) {
        slice_cut(rest, '/', &text, &rest);
        if (take_term(grammar, text, &seen, into, arena, err) < 0)
            return error_prefix(err, "%s", SHOWN(unescape_copy(arena, text)));
    }
    return arena_check(arena, err);
}

int terms_add(struct buffer *list, struct slice name, int (*check)(const char *list, struct error *err),
              struct error *err)
{
    const size_t len_before = list->len;
    buffer_add(list, name);
    buffer_add_byte(list, '/');
    const char *longer = buffer_text(list);
    int rc = buffer_check(list, err);
    if (rc == 0)
        rc = check(longer, err);
    if (rc >= 0)
        return 1;
    list->len = len_before;
    return rc == -ENOENT ? 0 : rc;
}

int term_count(struct term_value value, uint64_t *count, struct error *err)
{
    int64_t number;
    if (!parse_int64(value.bytes, &number) || number < 0)
        return error_set(err, -EINVAL, "expected a whole number, 0 or more");
    *count = (uint64_t)number;
    return 0;
}

int term_items(struct term_value value, struct slice **items, size_t *count, struct error *err)
{
    *count = 1;
    for (size_t i = 0; i < value.typed.len; i++)
        *count += value.typed.data[i] == ',';
    *items = ARENA_NEW(value.arena, struct slice, *count);
    if (!*items)
        return error_no_memory(err);
    struct slice rest = value.typed;
    for (size_t i = 0; i < *count; i++) {
        struct slice item;
        slice_cut(rest, ',', &item, &rest);
        (*items)[i] = unescape_copy(value.arena, item);
    }
    return arena_check(value.arena, err);
}
