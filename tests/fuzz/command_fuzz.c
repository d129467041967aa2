/* Any input is parsed or refused with a message, and any bytes survive being quoted. */
#include "engine/base/escape.h"
#include "engine/command/command.h"
#include "engine/command/syntax.h"
#include "tests/fuzz/fuzz.h"

static void check_items(const struct value *container, size_t depth)
{
    REQUIRE(depth <= 2 * (SYNTAX_DEPTH_MAX + 1));
    for (const struct value *item = container->items; item; item = item->next) {
        REQUIRE(item->spot.offset < item->spot.line->text.len);
        REQUIRE((item->paired != NULL) == (container->kind == VALUE_HASH));
        REQUIRE(item->kind != VALUE_WORD || item->text.len > 0);
        REQUIRE(!item->paired || value_is_text(item));
        check_items(item->paired ? item->paired : item, depth + 1);
    }
}

static void check_refusal(const struct parser *parser, struct error *err)
{
    struct buffer reply = {0};
    origin_explain((struct origin){.spot = parser->fault}, err, &reply);
    REQUIRE(err->code == -EINVAL || err->code == -EFBIG);
    REQUIRE(utf8_valid(buffer_slice(&reply)));
    buffer_free(&reply);
}

static void parse(struct slice input)
{
    struct parser parser = {0};
    struct error err;
    while (input.len > 0) {
        struct slice line;
        const struct statement *statement;
        slice_cut(input, '\n', &line, &input);
        if (parser_add_line(&parser, line, &statement, &err) < 0)
            check_refusal(&parser, &err);
        for (; statement; statement = statement->next)
            check_items(&statement->name, 0);
        parser_release(&parser);
    }
    if (parser_finish(&parser, &err) < 0)
        check_refusal(&parser, &err);
    parser_free(&parser);
}

static void quote_and_parse(struct slice bytes)
{
    struct parser parser = {0};
    struct buffer line = {0};
    struct error err;
    const struct statement *statement;
    buffer_add_text(&line, "put ");
    command_quote(&line, bytes);
    REQUIRE(parser_add_line(&parser, buffer_slice(&line), &statement, &err) == 0 && !statement->next);
    REQUIRE(slice_equal(statement->name.items->text, bytes) && !statement->name.items->next);
    buffer_free(&line);
    parser_free(&parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse(slice_at(data, size));
    quote_and_parse(slice_at(data, size));
    return 0;
}
