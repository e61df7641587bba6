#include "trace/writer.h"

#include "trace/schema.h"
#include "util/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    BATCH_ROWS = 64,
    BUSY_TIMEOUT_MS = 2000
};

typedef struct {
    sqlite3_stmt *one, *many; /* prepared on first use */
    char *batch;              /* NULL for a table with text, whose rows cannot be kept */
    size_t pending;
} table_state;

struct gs_writer {
    gs_sink sink; /* first, so that it converts back */
    sqlite3 *db;
    char *path;
    int64_t version; /* of the file */
    table_state tables[GS_TABLE_COUNT];
    bool failed;
    gs_error failure;
};

static int fail(gs_writer *writer)
{
    if (writer->failed)
        return -1;
    writer->failed = true;
    int code = sqlite3_errcode(writer->db);
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(writer->db) : 0;
    return gs_fail(&writer->failure, GS_BAD_CALL,
                   "cannot write %s: %s. Free some space there, or choose another folder.",
                   writer->path,
                   cause ? strerror(cause) : sqlite3_errstr(code ? code : SQLITE_NOMEM));
}

static int report(const gs_writer *writer, gs_error *error)
{
    if (writer->failed)
        *error = writer->failure;
    return writer->failed ? -1 : 0;
}

static int execute(gs_writer *writer, const char *sql)
{
    if (writer->failed || !sql || sqlite3_exec(writer->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        return fail(writer);
    return 0;
}

static int64_t query_number(gs_writer *writer, const char *sql)
{
    sqlite3_stmt *query = NULL;
    int64_t number = -1;
    if (sqlite3_prepare_v2(writer->db, sql, -1, &query, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        number = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return number;
}

/* A file of an earlier version lacks a table's last columns. */
static size_t count_columns(const gs_writer *writer, const gs_table_schema *schema)
{
    size_t count = schema->column_count;
    while (schema->columns[count - 1].since > writer->version)
        count--;
    return count;
}

static sqlite3_stmt *prepare_insert(gs_writer *writer, const gs_table_schema *schema, size_t rows)
{
    sqlite3_str *text = sqlite3_str_new(writer->db);
    /* OR FAIL spares SQLite the journal with which it would undo half a statement. */
    sqlite3_str_appendf(text, "INSERT OR %s INTO %s VALUES ",
                        schema->key_count ? "REPLACE" : "FAIL", schema->name);
    for (size_t row = 0; row < rows; row++) {
        sqlite3_str_appendall(text, row ? ",(?" : "(?");
        for (size_t i = 1; i < count_columns(writer, schema); i++)
            sqlite3_str_appendall(text, ",?");
        sqlite3_str_appendall(text, ")");
    }
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *insert = NULL;
    if (sql)
        sqlite3_prepare_v3(writer->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &insert, NULL);
    sqlite3_free(sql);
    return insert;
}

static void bind_column(sqlite3_stmt *insert, int place, const gs_column *column, const char *row)
{
    const void *member = row + column->offset;
    if (column->type == GS_COLUMN_INTEGER) {
        sqlite3_bind_int64(insert, place, *(const int64_t *)member);
        return;
    }
    const char *text = column->type == GS_COLUMN_TEXT
                           ? *(const char *const *)member
                           : gs_column_label(column, *(const int64_t *)member);
    sqlite3_bind_text(insert, place, text ? text : "", -1, SQLITE_STATIC);
}

/* `count` is 1 or BATCH_ROWS. */
static int insert_rows(gs_writer *writer, gs_table table, const char *rows, size_t count)
{
    const gs_table_schema *schema = gs_schema_table(table);
    sqlite3_stmt **insert = count == 1 ? &writer->tables[table].one : &writer->tables[table].many;
    if (!*insert)
        *insert = prepare_insert(writer, schema, count);
    if (!*insert || writer->failed)
        return fail(writer);
    if (sqlite3_get_autocommit(writer->db) && execute(writer, "BEGIN") < 0)
        return -1;
    int place = 1;
    size_t columns = count_columns(writer, schema);
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < columns; i++)
            bind_column(*insert, place++, &schema->columns[i], rows + row * schema->row_size);
    int status = sqlite3_step(*insert) == SQLITE_DONE ? 0 : fail(writer);
    sqlite3_reset(*insert);
    return status;
}

static int add_row(gs_sink *sink, gs_table table, const void *row)
{
    gs_writer *writer = (gs_writer *)sink;
    table_state *state = &writer->tables[table];
    if (!state->batch)
        return insert_rows(writer, table, row, 1);
    size_t size = gs_schema_table(table)->row_size;
    memcpy(state->batch + state->pending * size, row, size);
    if (++state->pending < BATCH_ROWS)
        return writer->failed ? -1 : 0;
    state->pending = 0;
    return insert_rows(writer, table, state->batch, BATCH_ROWS);
}

static void create_table(gs_writer *writer, const gs_table_schema *schema)
{
    sqlite3_str *text = sqlite3_str_new(writer->db);
    sqlite3_str_appendf(text, "CREATE TABLE %s (", schema->name);
    for (size_t i = 0; i < schema->column_count; i++)
        sqlite3_str_appendf(text, "%s\n  %s %s", i ? "," : "", schema->columns[i].name,
                            schema->columns[i].type == GS_COLUMN_INTEGER ? "INTEGER" : "TEXT");
    for (size_t i = 0; i < schema->key_count; i++)
        sqlite3_str_appendf(text, "%s%s", i ? ", " : ",\n  PRIMARY KEY (", schema->columns[i].name);
    sqlite3_str_appendall(text, schema->key_count ? "))" : ")");
    char *sql = sqlite3_str_finish(text);
    execute(writer, sql);
    sqlite3_free(sql);
}

/* A write-ahead log needs memory that all who open the file share. */
static bool on_network(const char *path)
{
    static const uint32_t kinds[] = {
        0x6969 /* NFS */,        0xFF534D42 /* CIFS */,  0xFE534D42 /* SMB 2 */,
        0x0BD00BD0 /* Lustre */, 0x47504653 /* GPFS */,  0x00C36400 /* Ceph */,
        0x19830326 /* BeeGFS */, 0xAAD7AAEA /* PanFS */, 0x18031977 /* Weka */,
        0x5346414F /* AFS */,    0x65735546 /* FUSE */,
    };
    struct statfs system;
    if (statfs(path, &system) < 0)
        return false;
    for (size_t i = 0; i < GS_COUNT(kinds); i++)
        if ((uint32_t)system.f_type == kinds[i])
            return true;
    return false;
}

/* The log is turned on last, so that the file's own header says what it is from the start. */
static void create_schema(gs_writer *writer)
{
    char *marks = sqlite3_mprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                                  GS_APPLICATION_ID, GS_FORMAT_VERSION);
    execute(writer, marks);
    sqlite3_free(marks);
    for (gs_table table = 0; table < GS_TABLE_COUNT; table++)
        create_table(writer, gs_schema_table(table));
    for (const char *const *view = gs_schema_views; *view; view++)
        execute(writer, *view);
    if (execute(writer, "COMMIT") == 0 && !on_network(writer->path))
        sqlite3_exec(writer->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
}

static void finalize_inserts(gs_writer *writer)
{
    for (gs_table table = 0; table < GS_TABLE_COUNT; table++) {
        sqlite3_finalize(writer->tables[table].one);
        sqlite3_finalize(writer->tables[table].many);
        free(writer->tables[table].batch);
    }
}

static void release(gs_writer *writer)
{
    finalize_inserts(writer);
    sqlite3_close(writer->db);
    free(writer->path);
    free(writer);
}

/* NULL only for lack of memory; other failures are held in the writer. */
static gs_writer *open_file(const char *path, gs_error *error)
{
    gs_writer *writer = calloc(1, sizeof *writer);
    /* SQLite may take a relative name that starts with "file:" for a URI. */
    bool ambiguous = strncmp(path, "file:", 5) == 0 || path[0] == ':';
    char *name = sqlite3_mprintf("%s%s", ambiguous ? "./" : "", path);
    if (!writer || !name || !(writer->path = strdup(path))) {
        free(writer);
        sqlite3_free(name);
        gs_fail(error, GS_BAD_CALL, "cannot write %s: out of memory.", path);
        return NULL;
    }
    writer->sink.add = add_row;
    writer->version = GS_FORMAT_VERSION;
    for (gs_table table = 0; table < GS_TABLE_COUNT; table++)
        if (!gs_schema_has_text(gs_schema_table(table)))
            writer->tables[table].batch = malloc(BATCH_ROWS * gs_schema_table(table)->row_size);
    if (sqlite3_open_v2(name, &writer->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        fail(writer);
    sqlite3_free(name);
    if (writer->failed)
        return writer;
    sqlite3_busy_timeout(writer->db, BUSY_TIMEOUT_MS);
    sqlite3_db_config(writer->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    execute(writer, "PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF;"
                    "PRAGMA temp_store = MEMORY");
    return writer;
}

gs_writer *gs_writer_create(const char *path, gs_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        gs_fail(error, GS_BAD_CALL, "cannot create %s: %s. %s", path, strerror(errno),
                errno == EEXIST ? "Remove it, or choose another name."
                                : "Choose a folder that you can write to.");
        return NULL;
    }
    close(file);
    gs_writer *writer = open_file(path, error);
    if (writer)
        create_schema(writer);
    if (writer && report(writer, error) == 0)
        return writer;
    if (writer)
        release(writer);
    unlink(path);
    return NULL;
}

gs_writer *gs_writer_append(const char *path, gs_error *error)
{
    gs_writer *writer = open_file(path, error);
    if (!writer)
        return NULL;
    if (!writer->failed)
        writer->version = gs_max(query_number(writer, "PRAGMA user_version"), 1);
    if (!writer->failed && query_number(writer, "PRAGMA application_id") == GS_APPLICATION_ID &&
        writer->version <= GS_FORMAT_VERSION)
        return writer;
    gs_fail(error, GS_BAD_TRACE,
            "cannot add to %s: it is not a writable trace of format %d or older.", path,
            GS_FORMAT_VERSION);
    release(writer);
    return NULL;
}

gs_sink *gs_writer_sink(gs_writer *writer)
{
    return &writer->sink;
}

static void insert_pending(gs_writer *writer)
{
    for (gs_table table = 0; table < GS_TABLE_COUNT; table++) {
        table_state *state = &writer->tables[table];
        size_t size = gs_schema_table(table)->row_size;
        for (size_t row = 0; row < state->pending; row++)
            insert_rows(writer, table, state->batch + row * size, 1);
        state->pending = 0;
    }
}

int gs_writer_commit(gs_writer *writer, gs_error *error)
{
    insert_pending(writer);
    if (!writer->failed && !sqlite3_get_autocommit(writer->db)) {
        /* Without the log a reader can keep us out; the rows then go with the next commit. */
        int status = sqlite3_exec(writer->db, "COMMIT", NULL, NULL, NULL);
        if (status != SQLITE_OK && status != SQLITE_BUSY)
            fail(writer);
    }
    return report(writer, error);
}

int64_t gs_writer_size(gs_writer *writer)
{
    return query_number(writer, "PRAGMA page_count") * query_number(writer, "PRAGMA page_size");
}

int gs_writer_close(gs_writer *writer, gs_error *error)
{
    insert_pending(writer);
    if (!sqlite3_get_autocommit(writer->db))
        execute(writer, "COMMIT");
    /* While a reader has the file open the log stays, which is harmless. */
    if (!writer->failed) {
        sqlite3_busy_timeout(writer->db, 0);
        sqlite3_exec(writer->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    }
    int status = report(writer, error);
    release(writer);
    return status;
}
