#include "engine/command/syntax/ruby.h"

#include <ctype.h>

bool ruby_is_statement(const struct value *name)
{
    static const char *const keywords[] = {"begin", "def",     "do",      "end",         "for",  "get_table",
                                           "if",    "import",  "include", "java_import", "load", "print",
                                           "puts",  "require", "sleep",   "unless",      "while"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (slice_is(name->text, keywords[i]))
            return true;
    const struct value *second = name->items;
    return memchr(name->text.data, '.', name->text.len) || memchr(name->text.data, '=', name->text.len) ||
           (second && second->kind == VALUE_WORD && second->text.data[0] == '=');
}

static bool has_part(struct slice word, const char *part)
{
    return memmem(word.data, word.len, part, strlen(part)) != NULL;
}

/* Returns true for a call of a class's method, as in Date.today, or a conversion, as in i.to_s. A word such
 * as example.org or Ann.Lee@example.org is neither. */
static bool is_call(struct slice word)
{
    struct slice receiver;
    struct slice method;
    if (!slice_cut(word, '.', &receiver, &method) || receiver.len == 0 || method.len == 0 ||
        has_part(word, "@"))
        return false;
    return has_part(word, ".to_") || slice_is(receiver, "java") ||
           (isupper(receiver.data[0]) && islower(method.data[0]));
}

/* Returns true for the words that need no quotes in Ruby either: numbers, operators and its three constants.
 */
static bool is_literal(struct slice word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!isdigit(word.data[i]) && !strchr("_.+-*/", word.data[i]))
            return slice_is(word, "true") || slice_is(word, "false") || slice_is(word, "nil");
    return true;
}

struct survey {
    const struct value *call; /* The first method call that was found. */
    bool has_string;
    bool has_bare_text;
};

/* Looks through the values and those nested in them, which SYNTAX_DEPTH_MAX bounds. It ignores the keys of a
 * hash, because Ruby leaves those unquoted too. */
static void survey_values(const struct value *first, struct survey *survey)
{
    for (const struct value *item = first; item && !survey->has_bare_text; item = item->next) {
        const struct value *value = item->paired ? item->paired : item;
        if (value->kind == VALUE_STRING)
            survey->has_string = true;
        else if (value->kind != VALUE_WORD)
            survey_values(value->items, survey);
        else if (is_call(value->text))
            survey->call = survey->call ? survey->call : value;
        else
            survey->has_bare_text = !is_literal(value->text);
    }
}

const struct value *ruby_find_call(const struct value *arguments)
{
    struct survey survey = {0};
    survey_values(arguments, &survey);
    return survey.has_string && !survey.has_bare_text ? survey.call : NULL;
}
