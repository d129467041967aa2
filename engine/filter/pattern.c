#include "engine/filter/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "engine/base/escape.h"

/* A search may take some milliseconds, and a little more for each byte of a large value. */
#define MATCH_STEPS 2000000
#define MATCH_STEPS_A_BYTE 8
#define MATCH_MEMORY_BYTES (16 * MIB)

struct pattern {
    pcre2_code *code;
    bool native; /* compiled to machine code, which not every system allows */
};

struct match_state {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

static void add_repaired(struct buffer *out, struct slice bytes)
{
    while (bytes.len > 0) {
        const size_t len = utf8_char_len(bytes);
        buffer_add(out, len > 0 ? slice_head(bytes, len) : slice_of("\xEF\xBF\xBD"));
        bytes = slice_tail(bytes, MAX(len, 1));
    }
}

/* ---- From Java's dialect to PCRE2's ---- */

static bool begins(struct slice text, const char *prefix)
{
    return slice_starts_with(text, slice_of(prefix));
}

/* The length of `text` up to and including `closer`, or all of it. */
static size_t len_through(struct slice text, const char *closer)
{
    const uint8_t *found = memmem(text.data, text.len, closer, strlen(closer));
    return found ? (size_t)(found - text.data) + strlen(closer) : text.len;
}

/* The length of the character, escape or \Q...\E quotation with which `text` starts. */
static size_t item_len(struct slice text)
{
    if (begins(text, "\\Q"))
        return len_through(text, "\\E");
    if (begins(text, "\\u"))
        return MIN(text.len, sizeof "\\uHHHH" - 1);
    if (begins(text, "\\x{") || begins(text, "\\p{") || begins(text, "\\P{"))
        return len_through(text, "}");
    if (begins(text, "\\x"))
        return MIN(text.len, text.len > 3 && text.data[2] >= '8' ? sizeof "\\xHH" - 1 : 2);
    const size_t backslash = text.data[0] == '\\' && text.len > 1;
    return backslash + MAX(utf8_char_len(slice_tail(text, backslash)), 1);
}

static void add_item(struct buffer *out, struct slice item)
{
    if (!begins(item, "\\u")) {
        buffer_add(out, item);
        return;
    }
    buffer_add_text(out, "\\x{");
    buffer_add(out, slice_tail(item, 2));
    buffer_add_text(out, item.len == sizeof "\\uHHHH" - 1 ? "}" : ""); /* a short one is left an error */
}

/* Moves a whole [class] from `text` to `out`. */
static int take_class(struct buffer *out, struct slice *text, struct error *err)
{
    const size_t opening = begins(*text, "[^") ? 2 : 1;
    buffer_add(out, slice_head(*text, opening));
    *text = slice_tail(*text, opening);
    for (bool first = true, closed = false; text->len > 0 && !closed; first = false) {
        const bool named = begins(*text, "[:");
        if (begins(*text, "&&") || (begins(*text, "[") && !named && !first))
            return error_set(err, -EINVAL,
                             "bad regular expression: classes do not nest or intersect; write \\[ or \\& for "
                             "the character");
        const size_t len = named ? len_through(*text, ":]") : item_len(*text);
        closed = !first && begins(*text, "]");
        add_item(out, slice_head(*text, len));
        *text = slice_tail(*text, len);
    }
    return 0;
}

/* Whether an item or class can match a character beyond ASCII by naming it. */
static bool names_beyond_ascii(struct slice atom)
{
    for (size_t i = 0; i < atom.len; i++)
        if (atom.data[i] >= 0x80 || (atom.len > 3 && begins(slice_tail(atom, i), "\\x")))
            return true;
    return false;
}

/* PCRE2 ignores the case of all letters or of none, so this chooses for each character that it meets. */
static void add_folding_ascii_only(struct buffer *out, struct slice atom)
{
    buffer_add_text(out, "(?(?=[[:ascii:]])");
    buffer_add(out, atom);
    buffer_add_text(out, "|(?-i:");
    buffer_add(out, atom);
    buffer_add_text(out, "))");
}

/* The same for \Q...\E, which is interrupted for each character beyond ASCII. */
static void add_quotation_folding_ascii_only(struct buffer *out, struct slice quotation)
{
    while (quotation.len > 0) {
        const size_t len = MAX(utf8_char_len(quotation), 1);
        buffer_add_text(out, len > 1 ? "\\E(?-i:" : "");
        buffer_add(out, slice_head(quotation, len));
        buffer_add_text(out, len > 1 ? ")\\Q" : "");
        quotation = slice_tail(quotation, len);
    }
}

static int translate(struct buffer *out, struct slice text, bool no_case, struct error *err)
{
    struct buffer atom = {0};
    int rc = 0;
    while (text.len > 0 && rc == 0) {
        const bool quotation = begins(text, "\\Q");
        buffer_clear(&atom);
        if (text.data[0] == '[') {
            rc = take_class(&atom, &text, err);
        } else {
            const size_t len = item_len(text);
            add_item(&atom, slice_head(text, len));
            text = slice_tail(text, len);
        }
        if (no_case && quotation)
            add_quotation_folding_ascii_only(out, buffer_slice(&atom));
        else if (no_case && names_beyond_ascii(buffer_slice(&atom)))
            add_folding_ascii_only(out, buffer_slice(&atom));
        else
            buffer_add(out, buffer_slice(&atom));
        if (rc == 0)
            rc = buffer_check(&atom, err);
    }
    buffer_free(&atom);
    return rc;
}

/* ---- Compiling ---- */

static int compile(struct buffer *source, uint32_t options, struct pattern **out, struct error *err)
{
    const PCRE2_SPTR text = (PCRE2_SPTR)buffer_text(source);
    if (source->failed)
        return error_no_memory(err);
    int failure;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(text, source->len, options | PCRE2_UTF, &failure, &offset, NULL);
    if (!code && failure == PCRE2_ERROR_HEAP_FAILED)
        return error_no_memory(err);
    if (!code) {
        PCRE2_UCHAR cause[160];
        pcre2_get_error_message(failure, cause, sizeof cause);
        return error_set(err, -EINVAL, "bad regular expression: %s", (const char *)cause);
    }
    *out = malloc(sizeof **out);
    if (!*out) {
        pcre2_code_free(code);
        return error_no_memory(err);
    }
    size_t native_bytes = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &native_bytes);
    **out = (struct pattern){code, native_bytes > 0};
    return 0;
}

static int compile_as(struct slice text, enum comparator comparator, uint32_t options, struct pattern **out,
                      struct error *err)
{
    struct buffer source = {0};
    options |= comparator == COMPARATOR_REGEX ? 0 : PCRE2_CASELESS;
    int rc = 0;
    if (comparator == COMPARATOR_SUBSTRING) {
        options |= PCRE2_LITERAL;
        add_repaired(&source, text);
    } else {
        options |= PCRE2_DOTALL | PCRE2_NEVER_BACKSLASH_C;
        rc = translate(&source, text, comparator == COMPARATOR_REGEX_NO_CASE, err);
    }
    if (rc == 0)
        rc = compile(&source, options, out, err);
    buffer_free(&source);
    return rc;
}

int pattern_compile(struct slice text, enum comparator comparator, struct pattern **out, struct error *err)
{
    return compile_as(text, comparator, 0, out, err);
}

int pattern_compile_whole(struct slice text, struct pattern **out, struct error *err)
{
    return compile_as(text, COMPARATOR_REGEX, PCRE2_ANCHORED | PCRE2_ENDANCHORED, out, err);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    free(pattern);
}

/* ---- Searching ---- */

static bool matcher_start(struct matcher *matcher)
{
    struct match_state *state = matcher->state = malloc(sizeof *state);
    if (!state)
        return false;
    state->data = pcre2_match_data_create(1, NULL);
    state->context = pcre2_match_context_create(NULL);
    state->stack = pcre2_jit_stack_create(32 * KIB, MATCH_MEMORY_BYTES, NULL);
    if (!state->data || !state->context)
        return false;
    pcre2_set_heap_limit(state->context, MATCH_MEMORY_BYTES / KIB);
    pcre2_jit_stack_assign(state->context, NULL, state->stack);
    return true;
}

static int search(const struct pattern *pattern, struct slice subject, struct matcher *matcher)
{
    if (!matcher->state && !matcher_start(matcher))
        return PCRE2_ERROR_NOMEMORY;
    if (!utf8_valid(subject)) {
        buffer_clear(&matcher->repaired);
        add_repaired(&matcher->repaired, subject);
        if (matcher->repaired.failed)
            return PCRE2_ERROR_NOMEMORY;
        subject = buffer_slice(&matcher->repaired);
    }
    const struct match_state *state = matcher->state;
    pcre2_set_match_limit(state->context, (uint32_t)(MATCH_STEPS + MATCH_STEPS_A_BYTE * subject.len));
    return (pattern->native ? pcre2_jit_match
                            : pcre2_match)(pattern->code, subject.len > 0 ? subject.data : (PCRE2_SPTR) "",
                                           subject.len, 0, PCRE2_NO_UTF_CHECK, state->data, state->context);
}

bool pattern_search(const struct pattern *pattern, struct slice subject, struct matcher *matcher)
{
    if (matcher->failure != 0)
        return false;
    const int rc = search(pattern, subject, matcher);
    if (rc < 0 && rc != PCRE2_ERROR_NOMATCH)
        matcher->failure = rc;
    return rc >= 0;
}

int matcher_explain(const struct matcher *matcher, const char *noun, struct slice name, struct error *err)
{
    if (matcher->failure == PCRE2_ERROR_NOMEMORY)
        return error_no_memory(err);
    PCRE2_UCHAR cause[160];
    pcre2_get_error_message(matcher->failure, cause, sizeof cause);
    return error_set(err, -EINVAL, "%s %s: the regular expression takes too much work (%s)", noun,
                     SHOWN(name), (const char *)cause);
}

void matcher_free(struct matcher *matcher)
{
    if (matcher->state) {
        pcre2_match_data_free(matcher->state->data);
        pcre2_match_context_free(matcher->state->context);
        pcre2_jit_stack_free(matcher->state->stack);
        free(matcher->state);
    }
    buffer_free(&matcher->repaired);
    *matcher = (struct matcher){0};
}
