#include "engine/import/row_json.h"
#include "tests/support/transfer_fixture.h"

struct sample {
    const char *path;
    struct slice file;
    const char *expected;
};

#define SAMPLE(path, file, expected)                                                                         \
    {                                                                                                        \
        path, SLICE_LITERAL(file), expected                                                                  \
    }

static const size_t steps[] = {1, 2, 3, 7, SIZE_MAX};

/* Each file, however it is cut, gives the table that `expected` shows as that output. */
static void assert_loaded(struct fixture *fixture, const struct sample *samples, size_t count,
                          const char *output)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++)
        for (size_t i = 0; i < COUNT_OF(steps); i += 2) {
            if (import_in_steps(fixture, TABLE, sample->path, sample->file, steps[i]) < 0)
                fail_msg("%s: %s", sample->file.data, fixture->call.error.message);
            assert_string_equal(scan(fixture, output), sample->expected);
            truncate_table(fixture, TABLE);
        }
}

/* Each file, however it is cut, changes nothing and gets a message with `expected` in it. */
static void assert_refused(struct fixture *fixture, const struct sample *samples, size_t count)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++)
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            if (import_in_steps(fixture, TABLE, sample->path, sample->file, steps[i]) != -EINVAL)
                fail_msg("%s: %s", sample->file.data, fixture->call.error.message);
            assert_contains(fixture->call.error.message, sample->expected);
            assert_string_equal(scan(fixture, "count"), "0\n");
        }
}

static void files_as_people_save_them_give_the_same_table(void **state)
{
    const char *table =
        "{\"row\":\"a\",\"cf:n\":\"1\",\"cf:name\":\"Zoë\"}\n{\"row\":\"b\",\"cf:name\":\"Bo\"}\n";
    const struct sample samples[] = {
        SAMPLE("f.csv", "id,name,n\na,Zoë,1\nb,Bo,\n", table),
        SAMPLE("F.CSV", "\xEF\xBB\xBFid,name,n\r\na,Zoë,1\r\nb,Bo,", table),
        SAMPLE("f.csv", "id,name,n\ra,Zoë,1\rb,Bo,\r", table),
        SAMPLE("f.csv", "\n  \n;;\nid;name;n\n\na;Zoë;1\n;;\nb;Bo;\n\n\n", table),
        SAMPLE("f.csv", "id\tname\tn\na\tZoë\t1\nb\tBo\t\n", table),
        SAMPLE("f.csv", "sep=:\r\nid:name:n\r\na:Zoë:1\r\nb:Bo:\r\n", table),
        SAMPLE("f.csv", "\"id\",\"name\",\"n\"\n\"a\",\"Zoë\",\"1\"\n\"b\",\"Bo\",\n", table),
        SAMPLE("f.csv", "id, cf:name , n,,\na,Zoë,1,,\nb,Bo,,,,\n", table),
        SAMPLE("f.csv", "id, name, n\na, \"Zoë\",  1\nb, Bo, \n", table),
        SAMPLE("f.csv", "name,n,row\nZoë,1,a\nBo,,b\n", table),
        SAMPLE("f.csv", ",name,n\na,Zoë,1\nb,Bo,\n", table),
        SAMPLE("f.csv", "id,name,n\nb,Bo,\na,,1\nb,Bo,\na,Zoë,\n", table),
        SAMPLE("repeats=last/f.csv", "id,name,n\nb,Al,\na,,1\nb,Bo,\na,Zoë,\n", table),
        SAMPLE("key=id/f.csv", "name,id,n\nZoë,a,1\nBo,b,\n", table),
        SAMPLE("key=id/f.jsonl", "{\"name\":\"Zoë\",\"id\":\"a\",\"n\":1}\n{\"name\":\"Bo\",\"id\":\"b\"}",
               table),
        SAMPLE("skip=2/f.csv", "A \"title, of sorts\r\n\r\nid;name;n\r\na;Zoë;1\r\nb;Bo;\r\n", table),
        SAMPLE("header=id,name,n/f.csv", "a;Zoë;1\nb;Bo;\n", table),
        SAMPLE("separator=!/format=csv/f.txt", "id!name!n\na!Zoë!1\nb!Bo!\n", table),
        SAMPLE("encoding=cp1252/f.csv", "id,name,n\na,Zo\xEB,1\nb,Bo,\n", table),
        SAMPLE("encoding=UTF-16/header=id,name,n/f.tsv",
               "\xFF\xFE"
               "a\0\t\0Z\0o\0\xEB\0\t\0"
               "1\0\r\0\n\0b\0\t\0B\0o\0\t\0",
               table),
        SAMPLE("f.csv",
               "\xFE\xFF\0i\0d\0,\0n\0a\0m\0e\0,\0n\0\n\0a\0,\0Z\0o\0\xEB\0,\0"
               "1\0\n\0b\0,\0B\0o\0,",
               table),
        SAMPLE("encoding=cp1252/f.csv", "\xEF\xBB\xBFid,name,n\na,Zoë,1\nb,Bo,\n", table),
        SAMPLE("f.csv", "name,HBASE_ROW_KEY,n\nZoë,a,1\nBo,b,\n", table),
        SAMPLE("f.json", " [\n{\"id\":\"a\",\"name\":\"Zoë\",\"n\":1} ,\n{\"id\":\"b\",\"name\":\"Bo\"}\n]\n",
               table),
        SAMPLE("f.json", "[{\"id\":\"a\",\"name\":\"Zoë\",\"n\":1}][][{\"id\":\"b\",\"name\":\"Bo\"}]",
               table),
        SAMPLE("repeats=last/f.json",
               "[{\"id\":\"b\",\"name\":\"Cy\"},{\"id\":\"a\",\"name\":\"Zoë\",\"n\":1},{\"id\":\"b\","
               "\"name\":\"Bo\"}]",
               table),
        SAMPLE("f.tsv", "id\tname\tn\r\na\tZoë\t1\r\n\r\nb\tBo\t", table),
        SAMPLE(
            "f.jsonl",
            "{\"id\":\"a\",\"name\":\"Zo\\u00eb\",\"n\":1}\r\n\r\n{\"n\":null,\"name\":\"Bo\",\"id\":\"b\"}",
            table),
        SAMPLE("f.json",
               "{\n \"n\": 1,\n \"name\": { \"base64\": \"Wm/Dqw==\" },\n \"row\": "
               "\"a\"\n}\n{\"row\":\"b\",\"name\":\"Bo\"}",
               table),
    };
    assert_loaded(*state, samples, COUNT_OF(samples), "rows.jsonl");
}

static void values_are_stored_as_written(void **state)
{
#define VALUE(json) "{\"row\":\"k\",\"cf:v\":" json "}\n"
    const struct sample samples[] = {
        SAMPLE("f.csv", "id,v\nk,\"\"\n", VALUE("\"\"")),
        SAMPLE("f.csv", "id,v\nk,\n", ""),
        SAMPLE("f.csv", "id,v\nk, 5\" disk \n", VALUE("\" 5\\\" disk \"")),
        SAMPLE("f.csv", "id,v\nk,\"a,\"\"b\"\"\r\nc\"\n", VALUE("\"a,\\\"b\\\"\\r\\nc\"")),
        SAMPLE("f.csv", "row,v\nk,''=1\n", VALUE("\"'=1\"")),
        SAMPLE("f.csv", "id,v\nk,'=1\n", VALUE("\"'=1\"")),
        SAMPLE("escaped/f.csv", "id,v\nk,'=1\n", VALUE("\"=1\"")),
        SAMPLE("skip=1/header=id,v/f.csv", "row,cf:w\nk,'=1\n", VALUE("\"=1\"")),
        SAMPLE("f.tsv", "id\tv\nk\tC:\\x86\\bin\\x00\n", VALUE("\"C:\\\\x86\\\\bin\\\\x00\"")),
        SAMPLE("f.tsv", "row\tv\nk\tD:\\x64\\x09\\x0a\\x3D\n", VALUE("\"D:\\\\x64\\t\\\\x0a\\\\x3D\"")),
        SAMPLE("f.tsv", "row\tv\nk\t\\x3D\\xC3\\xAB\\x5Cx09\n", VALUE("\"=\\\\xC3\\\\xAB\\\\x09\"")),
        SAMPLE("f.tsv", "row\tv\nk\t\\xC3\n", VALUE("{\"base64\":\"ww==\"}")),
        SAMPLE("f.jsonl", "{\"id\":\"a\\\\x09\",\"b\\\\x09\":1}",
               "{\"row\":\"a\\\\x5Cx09\",\"cf:b\\\\x5Cx09\":\"1\"}\n"),
        SAMPLE("f.jsonl", "{\"row\":\"a\\\\x09\",\"b\\\\x64\":1}",
               "{\"row\":\"a\\\\x09\",\"cf:b\\\\x5Cx64\":\"1\"}\n"),
        SAMPLE("f.csv", "id,1999,2024\nk,a,\n", "{\"row\":\"k\",\"cf:1999\":\"a\"}\n"),
        SAMPLE("f.jsonl", "{\"id\":\"k\",\"v\":[{}]}", VALUE("\"[{}]\"")),
        SAMPLE("f.json", "[{\"id\":\"k\",\"v\":[{}]}]", VALUE("\"[{}]\"")),
        SAMPLE("key=a,b/f.jsonl", "{\"b\":2,\"a\":1}", "{\"row\":\"1_2\",\"cf:a\":\"1\",\"cf:b\":\"2\"}\n"),
        SAMPLE("timestamp=t/f.jsonl",
               "{\"id\":\"k\",\"t\":2,\"v\":\"new\"}{\"id\":\"k\",\"t\":1,\"v\":\"old\"}", VALUE("\"new\"")),
        SAMPLE("f.csv", "id,v\nk,'-5\n", VALUE("\"'-5\"")),
        SAMPLE("verbatim/f.csv", "row,v\nk,'=1\n", VALUE("\"'=1\"")),
        SAMPLE("encoding=binary/f.csv", "id,v\nk,\xFF\n", VALUE("{\"base64\":\"/w==\"}")),
        SAMPLE("int32=cf:v/f.csv", "id,v\nk,-2\n", VALUE("{\"base64\":\"/////g==\"}")),
        SAMPLE("int64=cf:v/f.jsonl", "{\"id\":\"k\",\"v\":255}", VALUE("{\"base64\":\"AAAAAAAAAP8=\"}")),
        SAMPLE("f.tsv", "id\tv\nk\tC:\\new\\x\\", VALUE("\"C:\\\\new\\\\x\\\\\"")),
        SAMPLE("verbatim/f.tsv", "id\tv\nk\t\"a\"\n", VALUE("\"\\\"a\\\"\"")),
        SAMPLE("f.jsonl", "{\"id\":\"k\",\"v\":12345678901234567890.10}",
               VALUE("\"12345678901234567890.10\"")),
        SAMPLE("f.jsonl", "{\"id\":\"k\",\"v\":\"\\ud83d\\ude00\\u0000\\/\"}", VALUE("\"😀\\u0000/\"")),
        SAMPLE("f.jsonl", "{\"id\":\"k\",\"v\":[1, {\"a\": null}, \"\\n\", []]}",
               VALUE("\"[1,{\\\"a\\\":null},\\\"\\\\n\\\",[]]\"")),
        SAMPLE("f.tsv", "ROW\tColumn \t timestamp\tvalue\texpires\t\nk\tcf:v\t1\tx\t\t\n", VALUE("\"x\"")),
        SAMPLE("key=row/f.csv", "row,column,timestamp,value\nk,,,x\n",
               "{\"row\":\"k\",\"cf:value\":\"x\"}\n"),
        SAMPLE("f.csv", "", ""),
        SAMPLE("f.csv", "row\n", ""),
    };
    assert_loaded(*state, samples, COUNT_OF(samples), "rows.jsonl");
}

static void a_refusal_names_the_line_and_the_cause(void **state)
{
#define DUMP "row\tcolumn\ttimestamp\tvalue\texpires\n"
    const struct sample samples[] = {
        SAMPLE("f.csv", "id,v\na,\"1\n2\"\n\nb,1,2\n", "line 5: it has 3 fields, but the header has 2"),
        SAMPLE("f.csv", "id,v\r\na,1\r\nb\r\n", "line 3: it has 1 field,"),
        SAMPLE("f.csv", "id,v\na,1\nb,\"open\nc,3\n", "line 3: a quote is never closed"),
        SAMPLE("f.csv", "id,v\na,\"1\"2\n", "line 2: text follows the closing quote of field 2"),
        SAMPLE("f.csv", "id,v\na,1\n,2\n", "line 3: the key is empty"),
        SAMPLE("f.csv", "id,v,cf:v\n", "line 1: the header names cf:v twice"),
        SAMPLE("f.csv", "id,nope:v\n", "nope"),
        SAMPLE("int32=cf:v/f.csv", "id,v\na,2147483648\n",
               "line 2: cf:v: \"2147483648\" is no integer of 32 bits"),
        SAMPLE("int32=cf:w/f.csv", "id,v\na,1\n", "the header has no cf:w for int32="),
        SAMPLE("int32=nope:v/f.csv", "id,v\na,1\n", "no family 'nope'"),
        SAMPLE("int32=cf:v/int64=cf:v/f.csv", "id,v\na,1\n", "the column is given twice"),
        SAMPLE("header=id,v/f.jsonl", "{\"id\":1}", "do not apply to JSON Lines"),
        SAMPLE("ttl=1h/f.tsv", DUMP, "do not apply to a dump"),
        SAMPLE("f.jsonl", "{\"id\":\"a\n\"}", "line 1: a string is left open"),
        SAMPLE("f.jsonl", "{\"id\":\"a\tb\"}", "line 1: a control byte is not escaped"),
        SAMPLE("f.jsonl", "{\"id\"::1}", "line 1: expected a value"),
        SAMPLE("f.csv", "id,v\na,\"1\n\n\xEB\"\n", "line 4: the byte \\xEB"),
        SAMPLE("f.csv", "id,\"v\n\n\xEB\"\n", "line 3: the byte \\xEB"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":1}\n{\"id\":2 \"v\":1}\n",
               "line 2: expected a comma or a closing bracket at column 9"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":1\n{\"id\":2}\n",
               "line 1: expected a comma or a closing bracket at line 2, column 1"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":[1}", "line 1: expected a comma"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":nil}", "expected a value at column 13"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":NaN}", "JSON has no NaN"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":1,}", "no comma before the closing bracket at column 15"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":1", "line 1: the object is never closed"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":\"a\\", "a backslash starts no escape"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":\"\\ud83d\"}", "surrogate"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":{\"base64\":\"a b\"}}", "not base64"),
        SAMPLE("f.jsonl", "{\"id\":1,\"v\":1}\n{\"v\":2}\n", "line 2: the object has no \"id\""),
        SAMPLE("f.json", "[{\"id\":1,\"v\":1},\n", "the array is never closed"),
        SAMPLE("f.json", "[{\"id\":1,\"v\":1}{\"id\":2}]",
               "expected a comma or a closing bracket at column 16"),
        SAMPLE("f.json", "[{\"id\":1,\"v\":1},]", "no comma before the closing bracket at column 17"),
        SAMPLE("f.json", "[[1,2]]", "expected a JSON object at column 2"),
        SAMPLE("timestamp=t/f.csv", "id,t,v\na,1735689600,x\n", "line 2: t: 1735689600 looks like seconds"),
        SAMPLE("timestamp=t/f.csv", "id,t,v\na,20250101,x\n", "looks like a date"),
        SAMPLE("timestamp=t/f.csv", "id,t,v\na,,x\n", "line 2: t: \"\" is neither"),
        SAMPLE("timestamp=t/f.csv", "id,t,v\na,1,x\na,1,y\n", "than on line 2, at the same time"),
        SAMPLE("timestamp=t/f.jsonl", "{\"id\":1,\"v\":1}", "has no \"t\" to be its timestamp"),
        SAMPLE("key=a,b/f.csv", "a,b\nx_y,z\nx,y_z\n", "the key x_y_z repeats"),
        SAMPLE("key=a,b/f.csv", "a,b,c\n,,1\n", "line 2: the key is empty"),
        SAMPLE("header=id/f.csv", "a\n", "header= needs"),
        SAMPLE("header=HBASE_ROW_KEY,v,HBASE_CELL_VISIBILITY/f.tsv", "a\t1\tsecret\n", "is not supported"),
        SAMPLE("sync/timestamp=t/f.csv", "id,t,v\n", "takes no timestamp="),
        SAMPLE("sync/autokey/f.csv", "id,v\n", "takes no autokey"),
        SAMPLE("sync/f.tsv", DUMP, "not a dump"),
        SAMPLE("sync/f.json", "[]", "the file has no rows"),
        SAMPLE("family=cf/f.tsv", DUMP "a\tgone:v\t1\tx\t\n", "no family 'gone'"),
        SAMPLE("f.tsv", DUMP "a\tcf:v\t1\tx\t\na\tcf:v\t1\ty\t\n", "at the same timestamp"),
        SAMPLE("f.tsv", DUMP "Total\t\t40\t\t\n", "line 2: the column is empty"),
        SAMPLE("f.tsv", DUMP "a\tcf:v\tsoon\t1\t\n", "line 2: timestamp: \"soon\""),
        SAMPLE("f.tsv", DUMP "a\tcf:v\t4\t\t\na\tcf:v\t3\t\t\na\tcf:v\t2\t\t\na\tcf:v\t1\t\t\n",
               "cf:v of row a has more versions than the 3"),
        SAMPLE("f.tsv", DUMP "a\tcf:v\t1\t\t\na\tcf:v\t2\t\t\na\tcf:v\t3\t\t\na\tcf:v\t4\t\t\n", "versions"),
    };
    assert_refused(*state, samples, COUNT_OF(samples));
}

static void a_refusal_names_the_term_that_mends_it(void **state)
{
    const struct sample samples[] = {
        SAMPLE("f.csv", "id,v\na,1\n# more\n", "grep -v"),
        SAMPLE("f.csv", "id v\na 1\n", "separator="),
        SAMPLE("f.csv", "id;Price, net\na;1,5\n", "separator="),
        SAMPLE("header=id,price/f.csv", "a;2,50\n", "a comma or a semicolon"),
        SAMPLE("header=id,tags/f.csv", "a|x;y\n", "a semicolon or a bar"),
        SAMPLE("f.tsv", "\"id\"\t\"v\"\n1\t2\n", "line 1: field 1 is in quotes"),
        SAMPLE("f.tsv", "row\tcolumn\ttimestamp\tvalue\na\tcf:v\t1\tx\n", "nearly that of a dump"),
        SAMPLE("f.csv", "row\tcolumn\ttimestamp\tvalue\texpires\na\tcf:v\t1\t\"x\"\t\n", "format=tsv"),
        SAMPLE("f.csv", "row,column,timestamp,value,expires\na,cf:v,1,x\\x0A,\n", "line 2: a dump's \\xHH"),
        SAMPLE("f.tsv", "row\tp\n1\tC:\\Program Files\\x86\n", "line 2: field 2 has both"),
        SAMPLE("f.jsonl", "{\"row\":\"C:\\\\x86\\\\a\",\"v\":1}\n", "the key has both"),
        SAMPLE("f.json", "{\"users\":[{\"id\":1},{\"id\":2}],\"n\":2}\n", "jq '.[\"users\"]'"),
        SAMPLE("f.json", "{\"alice\":{\"age\":1},\"bob\":{\"age\":2}}\n", "an array or an object"),
        SAMPLE("f.csv", "row,value,column,timestamp,expires\n", "key="),
        SAMPLE("f.csv", "id,v\na,1\nb,Zo\xEB\n",
               "line 3: the byte \\xEB is not UTF-8 here; name the file's encoding"),
        SAMPLE("f.csv", "id,v\na,\xC3", "line 2: the byte \\xC3"),
        SAMPLE("f.csv", "i\0d\0,\0v\0\n\0", "encoding=UTF-16LE"),
        SAMPLE("f.tsv", "id\tv\na\t\"Lee, Bo\"\n", "format=csv"),
        SAMPLE("f.tsv", "id\tv\tw\na\t\"two\nlines\"\t1\n", "format=csv"),
        SAMPLE("f.tsv", "id,v\na,1\n", "format=csv"),
        SAMPLE("key=email/f.csv", "id,Email\n", "did you mean key=Email?"),
        SAMPLE("key=email/f.csv", "Prices,March\n", "starts with \"Prices\"; skip="),
        SAMPLE("f.txt", "id,v\n", "format=csv"),
        SAMPLE("f.csv", "PK\x03\x04\x14\0", "a workbook"),
    };
    assert_refused(*state, samples, COUNT_OF(samples));

    struct fixture *fixture = *state;
    create_table(fixture, "default:two", "a b");
    assert_int_equal(import_in_steps(fixture, "default:two", "f.csv", slice_of("id,v\nk,1\n"), 1), -EINVAL);
    assert_contains(fixture->call.error.message, "family=a");
    assert_ok(fixture, import_in_steps(fixture, "default:two", "family=b/f.csv", slice_of("id,v\nk,1\n"), 1));
    assert_string_equal(scan_table(fixture, "default:two", "rows.csv"), "row,b:v\nk,1\n");
}

/* `hints` lists the terms that a user takes from the refusal. What follows a bar in a term is not in
 * the message, but filled in by the user. */
struct hinted_sample {
    const char *name;
    struct slice file;
    const char *hints[2];
    const char *expected;
};

static void assert_message_has_hint(const char *message, const char *hint)
{
    char term[100];
    const char *filled_in = strchr(hint, '|');
    snprintf(term, sizeof term, " %.*s", filled_in ? (int)(filled_in - hint) : (int)strlen(hint), hint);
    for (const char *at = message; (at = strstr(at, term)); at++)
        if (strchr(" ;,?", at[strlen(term)]))
            return;
    fail_msg("expected the term \"%s\" in \"%s\"", term, message);
}

static void following_a_hint_gives_the_right_table(void **state)
{
#define HINTED(name, file, expected, ...)                                                                    \
    {                                                                                                        \
        name, SLICE_LITERAL(file), {__VA_ARGS__}, expected                                                   \
    }
    const char *table = "row,cf:v\na,1\n";
    const struct hinted_sample samples[] = {
        HINTED("f.csv", "Prices\n\nid,v\na,1\n", table, "skip=2"),
        HINTED("f.csv", "Prices;\nid;v\na;1\n", table, "skip=1"),
        HINTED("f.csv", "Prices, March\nid,v,w\na,1,\n", table, "skip=1"),
        HINTED("f.csv", "# made by \"x; y, z\nid,v\na,1\n", table, "skip=1"),
        HINTED("f.tsv", "\n# zones\n\n#\tand more\n\nid\tv\na\t1\n", table, "skip=4"),
        HINTED("f.tsv", "#id\tv\na\t1\n", table, "key=|#id"),
        HINTED("f.tsv", "##format\n#id\tv\na\t1\n", table, "skip=1", "key=|#id"),
        HINTED("f.csv", "a,1\n", table, "header=|id,v"),
        HINTED("f.csv", "id,5\na,1\n", "row,cf:5\na,1\n", "key=|id"),
        HINTED("f.csv", ",0\na,1\n", table, "header=|id,v", "skip=1"),
        HINTED("f.csv", "id,,\"b, c\"\na,x,y\n", "row,\"cf:b, c\",cf:field2\na,y,x\n",
               "header=id,field2,b\\x2C c", "skip=1"),
        HINTED("f.csv", "id,\na,1\n", "row,cf:field2\na,1\n", "header=id,field2", "skip=1"),
        HINTED("f.csv", "id,v,v\na,1,\n", table, "header=|id,v,w", "skip=1"),
        HINTED("f.csv", "Who,,What,\nid,v,w,x\na,1,,\n", table, "skip=1"),
        HINTED("f.csv", "Prices\nid;v\na;1\n", table, "skip=1"),
        HINTED("f.csv", "id v\na 1\n", table, "separator=| "),
        HINTED("f.csv", "id;v, net\na;1\n", "row,\"cf:v, net\"\na,1\n", "separator=|;"),
        HINTED("f.tsv", "id\tv\na\t\"1\"\n", table, "format=csv"),
        HINTED("f.tsv", "id,v\na,1\n", table, "format=csv"),
        HINTED("f.tsv", "id\tv\na\t\"1\"\n", "row,cf:v\na,\"\"\"1\"\"\"\n", "verbatim"),
        HINTED("f.tsv", "id\tv\na\tx\\x5Cy\n", "row,cf:v\na,x\\y\n", "escaped"),
        HINTED("f.tsv", "id\tv\na\tx\\x09y\n", "row,cf:v\na,x\\x09y\n", "verbatim"),
        HINTED("f.tsv", "row\tv\na\tC:\\x86\\bin\n", "row,cf:v\na,C:\\x86\\bin\n", "format=csv"),
        HINTED("f.csv", "id,Time (hh:mm)\na,1\n", "row,cf:Time (hh:mm)\na,1\n", "family=cf"),
        HINTED("key=Last, First/f.csv", "v,\"Last, First\"\n1,a\n", table, "key=Last\\x2C First"),
        HINTED("key=email/f.csv", "v,Email\n1,a\n", table, "key=Email"),
        HINTED("f.csv", "id,v\na,\xD6\xD0\xCE\xC4\n", "row,cf:v\na,中文\n", "encoding=|GBK"),
        HINTED("f.csv", "row,v\na,\xFF\n", "row,cf:v\na,\xFF\n", "encoding=binary"),
        HINTED("f.csv",
               "i\0d\0,\0v\0\n\0a\0,\0"
               "1\0",
               table, "encoding=UTF-16LE"),
        HINTED("f.csv",
               "\0\0\0i\0\0\0,\0\0\0v\0\0\0\n\0\0\0a\0\0\0,\0\0\0"
               "1",
               table, "encoding=UTF-32BE"),
        HINTED("f.json", "{\"id\":\"a\",\"v\":[{}]}", "row,cf:v\na,[{}]\n", "key=|id"),
        HINTED("f.txt", "id,v\na,1\n", table, "format=csv"),
    };
    struct fixture *fixture = *state;
    for (const struct hinted_sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        struct buffer path = {0};
        assert_int_equal(import_in_steps(fixture, TABLE, sample->name, sample->file, 1), -EINVAL);
        for (size_t i = 0; i < COUNT_OF(sample->hints) && sample->hints[i]; i++) {
            assert_message_has_hint(fixture->call.error.message, sample->hints[i]);
            for (const char *at = sample->hints[i]; *at; at++)
                buffer_add(&path, slice_at(at, *at != '|'));
            buffer_add_byte(&path, '/');
        }
        buffer_add_text(&path, basename(sample->name));
        assert_loaded(fixture, &(struct sample){buffer_text(&path), sample->file, sample->expected}, 1,
                      "rows.csv");
        buffer_free(&path);
    }
}

static void endless_input_is_refused_at_a_limit(void **state)
{
    static const struct {
        const char *name;
        const char *start;
        char filler;
    } files[] = {
        {"f.csv", "id,v\na,\"", '\n'}, {"f.csv", "", ','}, {"f.tsv", "", 'x'}, {"f.jsonl", "{\"v\":\"", 'x'}};
    static char block[MIB];
    struct fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct importer *importer;
        memset(block, files[i].filler, sizeof block);
        assert_ok(fixture, importer_open(fixture->store, TABLE, "", slice_of(files[i].name), &importer,
                                         &fixture->call));
        int rc = importer_feed(importer, slice_of(files[i].start), &fixture->call);
        for (size_t fed = 0; rc == 0 && fed <= VALUE_MAX; fed += sizeof block)
            rc = importer_feed(importer, slice_at(block, sizeof block), &fixture->call);
        assert_int_equal(rc, -EFBIG);
        assert_int_equal(importer_commit(importer, &fixture->call), -EFBIG);
        importer_close(importer);
    }
}

static void an_import_that_loses_its_table_changes_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct importer *importer;
    assert_ok(fixture,
              importer_open(fixture->store, TABLE, "", slice_of("f.csv"), &importer, &fixture->call));
    assert_ok(fixture, importer_feed(importer, slice_of("id,v\na,1\n"), &fixture->call));
    scratch_administer(fixture->scratch, (struct admin){.verb = ADMIN_DROP_EMPTY_TABLE, .table = TABLE});
    create_table(fixture, TABLE, "cf");
    assert_int_equal(importer_commit(importer, &fixture->call), -ESTALE);
    assert_contains(fixture->call.error.message, "table t was replaced");
    importer_close(importer);
    assert_string_equal(scan(fixture, "count"), "0\n");
}

static void an_endless_number_is_refused(void **state)
{
    char file[2000] = "{\"id\":";
    memset(file + strlen(file), '1', sizeof file - strlen(file));
    assert_refused(*state,
                   &(struct sample){"f.jsonl", slice_at(file, sizeof file), "line 1: expected a value"}, 1);
}

static void expired_cells_are_counted(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "f.tsv", DUMP "a\tcf:v\t1\tgone\t2\nb\tcf:v\t1\tkept\n");
    assert_string_equal(fixture->call.error.message, "imported 2 rows; 1 cell had already expired");
    assert_string_equal(scan(fixture, "keys"), "b\n");
}

static void a_bad_term_is_told_from_no_term(UNUSED void **state)
{
    static const char *const bad[] = {
        "skip",         "skip=-1",    "skpi=1",       "ttl=soon",
        "separator=ab", "key=b",      "encoding=nil", "encoding=UTF-8\\x2F\\x2FIGNORE",
        "int32=cf",     "verbatim=1", "header=",      "repeats=first",
        "autokey"};
    struct buffer terms = {0};
    struct error err;
    assert_int_equal(import_add_term(&terms, slice_of("key=a"), &err), 1);
    assert_int_equal(import_add_term(&terms, slice_of("people.csv"), &err), 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(import_add_term(&terms, slice_of(bad[i]), &err), -EINVAL);
    assert_string_equal(buffer_text(&terms), "key=a/");
    buffer_free(&terms);
}

static void a_row_takes_a_whole_object_or_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct store *store = fixture->store;
    struct call *call = &fixture->call;
    const struct slice key = slice_of("k");
    struct admission admission = {0};
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"a\":\"\\n\"}"), &admission, call), 1);
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"a\":\"\\u00e9\"}"), &admission, call), 1);
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"a\":\"\\q\"}"), &admission, call),
                     -EINVAL);
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"a\": 1,\n"), &admission, call), 0);
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"a\": 1}"), &admission, call), 1);
    assert_int_equal(row_json_admit(store, TABLE, key, slice_of("{\"no:a\": 1}"), &admission, call), -EINVAL);
    store_release(store, &admission);

    assert_ok(fixture, row_json_write(store, TABLE, key, slice_of("{\"row\":\"x\",\"a\":1,\"cf:b\":\"\"}"),
                                      false, call));
    assert_int_equal(row_json_write(store, TABLE, key, slice_of("{\"a\":2,\"no:b\":2}"), false, call),
                     -EINVAL);
    assert_int_equal(row_json_write(store, TABLE, key, slice_of("{\"a\":2}{\"a\":3}"), false, call), -EINVAL);
    assert_int_equal(row_json_write(store, TABLE, key, slice_of("{\"a\":2"), false, call), -EINVAL);
    assert_int_equal(row_json_read(store, TABLE, key, &fixture->text, call), 1);
    assert_string_equal(buffer_text(&fixture->text), "{\"row\":\"k\",\"cf:a\":\"1\",\"cf:b\":\"\"}\n");
}

static void a_json_key_that_becomes_a_cell_loses_its_escapes(void **state)
{
    import_text(*state, "key=cf:id/a.jsonl", "{\"row\":\"a\\\\x5Cb\",\"cf:id\":\"1\"}\n");
    import_text(*state, "key=cf:id/a.tsv", "row\tcf:id\na\\x5Cb\t2\n");
    import_text(*state, "key=id/a.jsonl", "{\"id\":\"3\",\"row\":\"a\\\\x5Cb\"}\n");
    assert_string_equal(scan(*state, "rows.csv"), "row,cf:row\n1,a\\b\n2,a\\b\n3,a\\x5Cb\n");
}

static void quoted_spaces_alone_on_a_line_are_a_value(void **state)
{
    import_text(*state, "autokey/a.csv", "name\n  \n\"  \"\n\"\"\n");
    assert_string_equal(scan(*state, "count"), "1\n");
    assert_contains(scan(*state, "rows.csv"), ",  \n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(files_as_people_save_them_give_the_same_table),
        FIXTURE_TEST(values_are_stored_as_written),
        FIXTURE_TEST(a_refusal_names_the_line_and_the_cause),
        FIXTURE_TEST(a_refusal_names_the_term_that_mends_it),
        FIXTURE_TEST(following_a_hint_gives_the_right_table),
        FIXTURE_TEST(endless_input_is_refused_at_a_limit),
        FIXTURE_TEST(an_import_that_loses_its_table_changes_nothing),
        FIXTURE_TEST(an_endless_number_is_refused),
        FIXTURE_TEST(expired_cells_are_counted),
        cmocka_unit_test(a_bad_term_is_told_from_no_term),
        FIXTURE_TEST(a_row_takes_a_whole_object_or_nothing),
        FIXTURE_TEST(a_json_key_that_becomes_a_cell_loses_its_escapes),
        FIXTURE_TEST(quoted_spaces_alone_on_a_line_are_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
