#include "engine/base/escape.h"
#include "engine/command/session.h"
#include "engine/command/syntax/quote.h"
#include "engine/command/syntax/syntax.h"
#include "tests/support/cmocka.h"
#include "tests/support/random.h"

/* Words as they are, strings in <>, and everything separated by one space. */
static void show_value(const struct value *value, struct buffer *out)
{
    if (value_is_text(value)) {
        buffer_add_text(out, value->kind == VALUE_STRING ? "<" : "");
        escape_bytes(out, value->text, ESCAPE_FIELD);
        buffer_add_text(out, value->kind == VALUE_STRING ? ">" : "");
    } else {
        buffer_add_text(out, value->kind == VALUE_LIST ? "[" : "{");
        for (const struct value *item = value->items; item; item = item->next) {
            show_value(item, out);
            buffer_add_text(out, item->next ? " " : "");
        }
        buffer_add_text(out, value->kind == VALUE_LIST ? "]" : "}");
    }
    if (value->paired) {
        buffer_add_text(out, "=");
        show_value(value->paired, out);
    }
}

/* Each command and a semicolon, or the reply to the first refusal. */
static void parse(struct slice input, struct buffer *out)
{
    struct parser parser = {0};
    struct error err;
    int rc = 0;
    while (rc == 0 && input.len > 0) {
        struct slice line;
        const struct statement *statement;
        slice_cut(input, '\n', &line, &input);
        rc = parser_add_line(&parser, line, &statement, &err);
        for (; statement; statement = statement->next) {
            buffer_add(out, statement->name.text);
            for (const struct value *argument = statement->name.items; argument; argument = argument->next) {
                buffer_add_text(out, " ");
                show_value(argument, out);
            }
            buffer_add_text(out, ";");
        }
    }
    if (rc < 0 || parser_finish(&parser, &err) < 0)
        error_position_explain((struct error_position){.position = parser.fault}, &err, out);
    parser_free(&parser);
}

static void assert_parsed(const char *input, const char *expected)
{
    struct buffer out = {0};
    parse(slice_of(input), &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

static void assert_refused(const char *input, const char *part)
{
    struct buffer out = {0};
    parse(slice_of(input), &out);
    if (strncmp(buffer_text(&out), "ERROR: ", 7) != 0 || !strstr(buffer_text(&out), part))
        fail_msg("%.200s gave %s, without %s", input, buffer_text(&out), part);
    buffer_free(&out);
}

static void what_would_be_stored_or_skipped_by_mistake_is_not(void **state UNUSED)
{
    assert_parsed("put r f:q v\\\n, 5", "put r f:q v 5;");
    assert_parsed("list # all\r\n", "list;");
    assert_refused("# header\rput r f:q v\r", "LF or CRLF");
    assert_refused("put r f:q \"\\cA\"", "malformed escape");
}

static void commas_quotes_and_parentheses_are_optional(void **state UNUSED)
{
    assert_parsed("put 't', 'r', 'f:q', 'v'", "put <t> <r> <f:q> <v>;");
    assert_parsed("put t r f:q 007", "put t r f:q 007;");
    assert_parsed("put('t',\"r\" ,1_000)", "put <t> <r> 1_000;");
    assert_parsed("scan't'", "scan <t>;");
    assert_parsed("list()", "list;");
    assert_parsed("put a=b http://x/?y=1 C:\\dir", "put a=b http://x/?y=1 C:\\x5Cdir;");
}

static void strings_follow_ruby(void **state UNUSED)
{
    assert_parsed("x '\\x00' '\\'\\\\' ''", "x <\\x5Cx00> <'\\x5C> <>;");
    assert_parsed("x \"\\x0\\x41\\xffg\" \"\\101\\0\\18\"", "x <\\x00A\\xFFg> <A\\x00\\x018>;");
    assert_parsed("x \"\\n\\t\\r\\e\\\\\\\"\\#{\\q\"", "x <\\x0A\\x09\\x0D\\x1B\\x5C\"#{q>;");
    assert_parsed("x \"\\u00e9\\u4E2D\\u{1F600}\" '#{a}; // b'", "x <é中😀> <#{a}; // b>;");
    assert_refused("x \"\\xZ\"", "malformed escape");
    assert_refused("x \"\\uD800\"", "malformed escape");
    assert_refused("x 'a\\'", "not closed");
}

static void a_run_of_pairs_is_one_hash(void **state UNUSED)
{
    assert_parsed("create t, 'f', A => 1, B=>[x, y,], {C => {'d'=>e}}",
                  "create t <f> {A=1 B=[x y]} {C={<d>=e}};");
    assert_parsed("scan t LIMIT => 1 REVERSED => true", "scan t {LIMIT=1 REVERSED=true};");
    assert_parsed("x({}, [], [a => b])", "x {} [] [{a=b}];");
}

static void commands_end_at_semicolons_and_go_on_over_lines(void **state UNUSED)
{
    assert_parsed("a; b 1;; c\r\n\r\nd", "a;b 1;c;d;");
    assert_parsed("a 1,\n\n  2 # two\nb {\n X =>\n 1\n}\nc 3 \\\n 4\nd(\n5\n)", "a 1 2;b {X=1};c 3 4;d 5;");
}

static void pasted_lines_lose_their_prompts_and_comments(void **state UNUSED)
{
    assert_parsed("\uFEFFhbase(main):001:0> a 'b'## c", "a <b>;");
    assert_parsed("hbase:002:0> a [\nhbase:003:1* b]\nhbase> c\ncellfs> d", "a [b];c;d;");
    assert_parsed("a user#1 //x // y\n# z\n//\nb#c", "a user#1 //x;b;");
    assert_parsed("a\u00A0'b'\u3000c", "a <b> c;");
}

static void lookalikes_are_refused_with_the_ascii_character(void **state UNUSED)
{
    assert_refused("create 'x'，'f'", "， is not the ASCII ,");
    assert_refused("create x，f", "， is not the ASCII ,");
    assert_refused("create ‘x’", "‘ is not the ASCII '");
    assert_refused("create 'x’, 'f'", "’ is not the ASCII '");
    assert_refused("create \"x”", "” is not the ASCII \"");
    assert_parsed("put '你好，“世界”'", "put <你好，“世界”>;");
}

static void the_rest_of_ruby_is_refused_with_a_hint(void **state UNUSED)
{
    static const char *const inputs[] = {
        "(1..3).each do |i|", "put \"r#{i}\"", "put Bytes.toBytes(1)",
        "put 'a'.upcase",     "put 'a' + 'b'", "a(b).c",
    };
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        assert_refused(inputs[i], "Ruby");
}

static void an_error_points_at_its_column(void **state UNUSED)
{
    assert_parsed("put '中文', , x", "ERROR: a value is missing before this comma (column 11)\n"
                                     "  put '中文', , x\n"
                                     "              ^\n");
    assert_parsed("a\nb [1,\n2}", "a;ERROR: expected ']', not '}' (line 3, column 2)\n  2}\n   ^\n");
    assert_refused("a 1; b {x}", "no =>; text with braces goes in quotes (column 9)");
    assert_refused("a 1, {\nX => [\n", "before the ']' that closes this (line 2, column 6)");
    assert_refused("a 1,", "should go on (column 4)");
    assert_refused("a X => Y => 1", "a name is missing");
    assert_refused("a {X =>}", "a value is missing");
    assert_refused("a it's", "inside a word");
    assert_refused("a 'it's'", "needs a backslash");
    assert_refused("a [1; b]", "unexpected ';'");
    assert_refused("a b]", "unexpected ']'");
    assert_refused("'a' b", "starts with its name");
    assert_refused("a b, (c)", "only around all the arguments");
    assert_refused("a\t'\x1B\xFF',, b", "\n  a '?"
                                        "?',, b\n         ^\n");
    for (size_t shift = 0; shift < 3; shift++) {
        struct buffer line = {0};
        buffer_add_text(&line, "a ");
        for (int i = 0; i < 50; i++)
            buffer_add_text(&line, "中");
        buffer_printf(&line, "%*s]", (int)shift, "");
        assert_refused(buffer_text(&line), "\n  ...中");
        buffer_free(&line);
    }
}

static void input_past_the_limits_is_refused(void **state UNUSED)
{
    char nested[2 + 2 * (SYNTAX_DEPTH_MAX + 1) + 1] = "a ";
    struct buffer text = {0};
    memset(nested + 2, '[', SYNTAX_DEPTH_MAX);
    memset(nested + 2 + SYNTAX_DEPTH_MAX, ']', SYNTAX_DEPTH_MAX);
    buffer_printf(&text, "%s;", nested);
    assert_parsed(nested, buffer_text(&text));
    nested[2 + SYNTAX_DEPTH_MAX] = '[';
    assert_refused(nested, "deeper than the limit of 64");

    buffer_set(&text, slice_of("a [\n"));
    for (int i = 0; i < SYNTAX_VALUES_MAX; i++)
        buffer_add_text(&text, "1,\n");
    assert_refused(buffer_text(&text), "more parts than the limit");
    buffer_free(&text);
}

static void any_quoted_bytes_stay_one_argument(void **state UNUSED)
{
    static const char *const pieces[] = {"\"", "'",   "\\", "#",    "{",    ";",   "\n",
                                         " ",  "x41", "，", "\xFF", "\xE4", "\x01"};
    struct random random = {1};
    for (int round = 0; round < 2000; round++) {
        struct buffer bytes = {0};
        struct buffer command = {0};
        struct buffer expected = {0};
        for (size_t count = random_below(&random, 8); count > 0; count--)
            buffer_add_text(&bytes, RANDOM_PICK(&random, pieces));
        buffer_add_text(&command, "a ");
        command_quote(&command, buffer_slice(&bytes));
        buffer_add_text(&expected, "a <");
        escape_bytes(&expected, buffer_slice(&bytes), ESCAPE_FIELD);
        buffer_add_text(&expected, ">;");
        assert_parsed(buffer_text(&command), buffer_text(&expected));
        buffer_free(&bytes);
        buffer_free(&command);
        buffer_free(&expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_quotes_and_parentheses_are_optional),
        cmocka_unit_test(what_would_be_stored_or_skipped_by_mistake_is_not),
        cmocka_unit_test(strings_follow_ruby),
        cmocka_unit_test(a_run_of_pairs_is_one_hash),
        cmocka_unit_test(commands_end_at_semicolons_and_go_on_over_lines),
        cmocka_unit_test(pasted_lines_lose_their_prompts_and_comments),
        cmocka_unit_test(lookalikes_are_refused_with_the_ascii_character),
        cmocka_unit_test(the_rest_of_ruby_is_refused_with_a_hint),
        cmocka_unit_test(an_error_points_at_its_column),
        cmocka_unit_test(input_past_the_limits_is_refused),
        cmocka_unit_test(any_quoted_bytes_stay_one_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
