#include "engine/model/names.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "engine/base/escape.h"

#define FAMILY_BYTES_MAX 127

/* Returns 1 if all characters beyond ASCII are letters or digits, 0 if not, or -ENOMEM. It uses PCRE2, which
 * knows Unicode's letters in any locale. */
static int is_text_in_letters(struct slice name)
{
    static const char pattern[] = "\\A[\\x00-\\x7F\\p{L}\\p{Nl}\\p{Nd}\\p{Mc}\\p{Mn}]*+\\z";
    int code;
    PCRE2_SIZE offset;
    pcre2_code *regex =
        pcre2_compile((PCRE2_SPTR)pattern, sizeof pattern - 1, PCRE2_UTF, &code, &offset, NULL);
    pcre2_match_data *match = regex ? pcre2_match_data_create(1, NULL) : NULL;
    code = match ? pcre2_match(regex, name.data, name.len, 0, 0, match, NULL) : PCRE2_ERROR_NOMEMORY;
    pcre2_match_data_free(match);
    pcre2_code_free(regex);
    return code == PCRE2_ERROR_NOMEMORY ? -ENOMEM : code >= 0;
}

/* Returns 1 if the name has only letters, digits, underscores and, after its first byte, `punctuation`.
 * Otherwise it returns 0, or -ENOMEM. */
static int is_word(struct slice name, const char *punctuation)
{
    bool ascii = true;
    for (size_t i = 0; i < name.len; i++) {
        const uint8_t byte = name.data[i];
        const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                           (byte >= '0' && byte <= '9') || byte == '_';
        if (byte >= 0x80)
            ascii = false;
        else if (!plain && (i == 0 || byte == 0 || !strchr(punctuation, byte)))
            return 0;
    }
    return ascii ? 1 : is_text_in_letters(name);
}

static int name_check(const char *kind, struct slice name, const char *punctuation, struct error *err)
{
    if (name.len == 0)
        return error_set(err, -EINVAL, "a %s name cannot be empty", kind);
    if (name.len > NAME_BYTES_MAX)
        return error_set(err, -ENAMETOOLONG, "a %s name of %zu bytes is over the limit of %d", kind, name.len,
                         NAME_BYTES_MAX);
    if (slice_is(name, "zookeeper"))
        return error_set(err, -EINVAL, "HBase reserves the %s name 'zookeeper'", kind);
    const int rc = is_word(name, punctuation);
    if (rc < 0)
        return error_no_memory(err);
    if (rc == 0)
        return error_set(err, -EINVAL, "'%s' is no %s name: use letters, digits and '_'%s", SHOWN(name), kind,
                         *punctuation ? ", and after the first also '-' and '.'" : "");
    return 0;
}

int namespace_name_check(struct slice name, struct error *err)
{
    return name_check("namespace", name, "", err);
}

int snapshot_name_check(struct slice name, struct error *err)
{
    return name_check("snapshot", name, "-.", err);
}

int family_name_check(struct slice name, struct error *err)
{
    if (name.len == 0)
        return error_set(err, -EINVAL, "a family name cannot be empty");
    if (name.len > FAMILY_BYTES_MAX)
        return error_set(err, -EINVAL, "a family name of %zu bytes is over the limit of %d", name.len,
                         FAMILY_BYTES_MAX);
    if (name.data[0] == '.')
        return error_set(err, -EINVAL, "'%s' is no family name: it cannot start with '.'", SHOWN(name));
    if (slice_is(name, "recovered.edits"))
        return error_set(err, -EINVAL, "HBase reserves the family name 'recovered.edits'");
    for (size_t i = 0; i < name.len; i++)
        if (name.data[i] < ' ' || strchr(":/\\\x7F", name.data[i]))
            return error_set(err, -EINVAL,
                             "'%s' is no family name: it cannot hold ':', '/', '\\' or a control character",
                             SHOWN(name));
    return 0;
}

int table_name_join(struct slice namespace, struct slice table, struct table_name *out, struct error *err)
{
    int rc = namespace_name_check(namespace, err);
    if (rc == 0)
        rc = name_check("table", table, "-.", err);
    if (rc < 0)
        return rc;
    uint8_t *colon = slice_write((uint8_t *)out->full, namespace);
    *colon = ':';
    *slice_write(colon + 1, table) = '\0';
    return 0;
}

int table_name_parse(struct slice text, struct table_name *out, struct error *err)
{
    struct slice namespace;
    struct slice table;
    if (slice_cut(text, ':', &namespace, &table))
        return table_name_join(namespace, table, out, err);
    return table_name_join(slice_of(DEFAULT_NAMESPACE), text, out, err);
}

struct slice table_namespace(const char *full)
{
    return slice_at(full, strcspn(full, ":"));
}

const char *table_base_name(const char *full)
{
    const char *colon = strchr(full, ':');
    return colon ? colon + 1 : full;
}

const char *table_shown_name(const char *full)
{
    return slice_is(table_namespace(full), DEFAULT_NAMESPACE) ? table_base_name(full) : full;
}
