#include "engine/command/session.h"
#include "engine/export/output.h"
#include "engine/import/import.h"
#include "engine/import/row_json.h"
#include "tests/crash/script.h"

#define TABLE "default:t"
#define FEED_BYTES 5000

/* ---- Commands ---- */

static int run_command(struct player *player, const char *command, struct buffer *replies)
{
    const struct sender sender = {0};
    struct session *session = session_new(player->store, &(struct session_options){.replies_read = true});
    if (!session)
        return error_no_memory(&player->call.error);
    int rc = session_feed(session, slice_of(command), &sender, &player->call);
    if (rc == 0)
        rc = session_finish(session, &sender, &player->call);
    for (size_t before = SIZE_MAX; rc == 0 && replies->len != before;) {
        before = replies->len;
        rc = session_read(session, before, 64 * KIB, replies, &player->call);
        if (rc < 0) /* it is only the reading that failed */
            player->call.error.reason = REASON_OUTCOME_UNKNOWN;
    }
    reply_unref(session_take_last_reply(session));
    session_free(session);
    return rc;
}

static int perform_command(struct player *player, const struct step *step)
{
    struct buffer replies = {0};
    const int rc = run_command(player, step->text, &replies);
    if (rc == 0)
        hash_bytes(&player->answer, buffer_slice(&replies));
    buffer_free(&replies);
    return rc;
}

/* Its reply depends on how the data lies in files. */
static int perform_inquiry(struct player *player, const struct step *step)
{
    const int rc = perform_command(player, step);
    player->answer = 0;
    return rc;
}

/* ---- Scans and imports ---- */

/* Leaves the file's name in `path`. */
static int take_terms(struct slice *path, int (*add_term)(struct buffer *, struct slice, struct error *),
                      struct buffer *terms, struct error *err)
{
    struct slice term;
    int rc = 0;
    for (struct slice rest; rc >= 0 && slice_cut(*path, '/', &term, &rest); *path = rest)
        rc = add_term(terms, term, err);
    buffer_text(terms);
    return rc < 0 ? rc : buffer_check(terms, err);
}

static int perform_output(struct player *player, const struct step *step)
{
    struct slice name = slice_of(step->text);
    struct buffer terms = {0};
    struct output *output = NULL;
    enum output_kind kind;
    int rc = take_terms(&name, scan_add_term, &terms, &player->call.error);
    if (rc == 0 && output_find(name, &kind))
        rc = output_open(player->store, TABLE, buffer_text(&terms), kind, &output, &player->call);
    struct slice bytes = slice_of("more");
    for (uint64_t offset = 0; rc == 0 && bytes.len > 0; offset += bytes.len) {
        rc = output_read(output, offset, 64 * KIB, &bytes, &player->call);
        for (size_t i = 0; rc == 0 && i < bytes.len; i++)
            player->answer = player->answer * 31 + bytes.data[i];
    }
    output_close(output);
    buffer_free(&terms);
    return rc;
}

static int perform_import(struct player *player, const struct step *step)
{
    struct slice name = slice_of(step->text);
    struct buffer terms = {0};
    struct importer *importer = NULL;
    int rc = take_terms(&name, import_add_term, &terms, &player->call.error);
    if (rc == 0)
        rc = importer_open(player->store, TABLE, buffer_text(&terms), name, &importer, &player->call);
    for (struct slice left = step->content; rc == 0 && left.len > 0;
         left = slice_tail(left, MIN(left.len, FEED_BYTES)))
        rc = importer_feed(importer, slice_head(left, FEED_BYTES), &player->call);
    if (rc == 0)
        rc = importer_commit(importer, &player->call);
    importer_close(importer);
    buffer_free(&terms);
    return rc;
}

static int perform_json_write(struct player *player, const struct step *step)
{
    return row_json_write(player->store, TABLE, slice_of("alice"), slice_of(step->text), false,
                          &player->call);
}

static int perform_json_read(struct player *player, const struct step *step)
{
    struct buffer text = {0};
    const int rc = row_json_read(player->store, TABLE, slice_of(step->text), &text, &player->call);
    hash_bytes(&player->answer, buffer_slice(&text));
    buffer_free(&text);
    return MIN(rc, 0);
}

/* ---- The script ---- */

static const char *const commands[] = {
    "create_namespace 'shop', {'owner' => 'me'}",
    "create 't', {NAME => 'f', VERSIONS => 3, COMPRESSION => 'ZSTD'}, 'g', SPLITS => ['g', 'p']",
    "create 'shop:u', 'f', {NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'}",
    "put 't', 'alice', 'f:name', \"Al\\x00ice\"",
    "put t alice f:age 30 {TTL => '1h'}",
    "put 't', 'bob', 'f:name', 'Bob', 5",
    "append 't', 'bob', 'f:name', 'by'",
    "incr 't', 'bob', 'g:visits', 2",
    "add 't', 'bob', 'g:sum', 7",
    "check_and_put 't', 'carol', 'f:name', nil, 'Carol'",
    "flush 't'",
    "check_and_delete 't', 'carol', 'f:name', 'Carol'",
    "get_counter 't', 'bob', 'g:visits'",
    "get 't', 'bob', {COLUMNS => ['f:name', 'g'], VERSIONS => 3}",
    "scan 't', {REVERSED => true, LIMIT => 5}",
    "scan 't', {FILTER => \"(ValueFilter(=, 'regexstring:^B.*y') OR PrefixFilter('al')) AND PageFilter(9)\"}",
    "scan 't', {FILTER => \"SKIP MultipleColumnPrefixFilter('na', 'a') OR TimestampsFilter(5, 6)\"}",
    "count 't'",
    "delete 't', 'bob', 'f:name'",
    "alter 't', {NAME => 'f', VERSIONS => 5}, {NAME => 'h'}, MAX_FILESIZE => '8M'",
    "alter 't', 'delete' => 'h'",
    "describe 't'",
    "describe_namespace 'shop'",
    "list 't.*'",
    "list_namespace",
    "list_namespace_tables 'shop'",
    "exists 't'",
    "snapshot 't', 's'",
    "list_snapshots",
    "clone_snapshot 's', 'copy'",
    "clone_table_schema 't', 'shell'",
    "deleteall 'copy', 'alice'",
    "major_compact 'copy'",
    "truncate_preserve 'copy'",
    "disable 'copy'",
    "drop 'copy'",
    "delete_snapshot 's'",
    "get_splits 't'",
    "help 'scan'",
    "show_filters",
};

static const char *const refused_commands[] = {"scna 't'", "put 't', 'r', 'nope:q', 'v'", "get 't', {"};
static const char *const inquiries[] = {"status", "list_regions 't'", "locate_region 't', 'k'"};

static const char *const imports[][2] = {
    {"family=f/ttl=1d/people.csv", "\xEF\xBB\xBFrow;name;age\r\nzoe;\"Z;oe\";7\r\nalice;Alice;31\r\n"},
    {"family=g/header=id,n/key=id/int32=g:n/encoding=latin1/people.tsv", "j\xF6rg\t5\n"},
    {"people.jsonl", "{\"row\":\"yan\",\"f:name\":\"Y\\u00e4n\",\"g:raw\":{\"base64\":\"/w==\"}}\n"},
    {"family=f/key=name,at/timestamp=at/log.json",
     "[{\"at\":5,\"name\":\"in\"},{\"at\":6,\"name\":\"out\"}]"},
    {"cells.tsv", "row\tcolumn\ttimestamp\tvalue\texpires\nbob\tf:name\t9\tRobert\t\n"},
};

static const char *const outputs[] = {
    "keys",
    "where=f:age>10/count",
    "prefix=r1/where=f:name~^n.*7$/rows.csv",
    "reversed/offset=2/limit=300/columns=f:name,g/rows.tsv",
    "row=yan/row=bob/int=g:visits/rows.jsonl",
    "versions=5/since=1970-01-01/filter=QualifierFilter(!=,'substring:ag')/cells.tsv",
};

static void add_expecting(struct script *script, struct step step, bool success)
{
    script_add(script, step);
    if ((STEPS(script)[STEP_COUNT(script) - 1].rc == 0) != success)
        player_fail(script->recorder, "%s: %s", step.text, script->recorder->call.error.message);
}

static void add_all(struct script *script, perform_fn *perform, const char *const *texts, size_t count,
                    bool success)
{
    for (size_t i = 0; i < count; i++)
        add_expecting(script, (struct step){.perform = perform, .text = texts[i]}, success);
}

/* Out of order, and too large for the least memory, so that it is sorted on disk. */
static struct slice large_file(struct arena *arena)
{
    struct buffer file = {0};
    buffer_add_text(&file, "row,f:name,f:age\n");
    for (size_t i = 0; i < 1500; i++)
        buffer_printf(&file, "r%zu,name %zu,%zu\n", i * 7919 % 1400, i, i % 90);
    const struct slice copy = arena_copy(arena, buffer_slice(&file));
    buffer_free(&file);
    return copy;
}

void script_of_entrances(struct script *script, uint64_t seed)
{
    script_begin(script, seed);
    add_all(script, perform_command, commands, COUNT_OF(commands), true);
    add_all(script, perform_command, refused_commands, COUNT_OF(refused_commands), false);
    add_all(script, perform_inquiry, inquiries, COUNT_OF(inquiries), true);
    add_all(script, perform_json_write, (const char *[]){"{\"f:city\":\"Oslo\",\"g:n\":12}"}, 1, true);
    add_all(script, perform_json_read, (const char *[]){"alice"}, 1, true);
    struct step import = {.perform = perform_import, .changes_sync = true};
    for (size_t i = 0; i <= COUNT_OF(imports); i++) {
        import.text = i < COUNT_OF(imports) ? imports[i][0]              : "repeats=last/large.csv";
        import.content = i < COUNT_OF(imports) ? slice_of(imports[i][1]) : large_file(&script->arena);
        add_expecting(script, import, true);
    }
    add_all(script, perform_output, outputs, COUNT_OF(outputs), true);
    import.text = "sync/people.csv";
    import.content = slice_of("row,f:name,f:age\nalice,Alicia,\nbob,Robert,40\nnew,,1\n");
    add_expecting(script, import, true);
    script_end(script);
}
