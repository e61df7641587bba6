#include "cupti/output.h"

#include "config/rank.h"
#include "cupti/clock.h"
#include "cupti/metadata.h"
#include "cupti/system.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The size is checked every so many rows, and has this much to spare for them and the last ones. */
enum {
    ROWS_PER_CHECK = 256,
    SIZE_MARGIN = 64 * 1024,
    PAGES_PER_COMMIT = 32
};

/* Shared with the collector. The lock is never held during I/O. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t has_work; /* which a signal handler may post, unlike a condition */
static gs_page_queue queue;
static gs_commit_order order;
static bool is_ordered;

static _Atomic uint64_t committed, progress;
static _Atomic int64_t waits_end_at = INT64_MAX;
static const gs_death *_Atomic unwritten_death;
static atomic_bool is_started, failed, full, has_death;
static gs_error failure; /* constant once `failed` is set */
static char path[PATH_MAX];
static int64_t size_limit;

/* The writer thread's own. */
static gs_writer *writer;
static int file = -1; /* only to see whether it still has a name */
static gs_coverage over_limit;
static bool has_new_rows;

static int add_row(gs_sink *unused, gs_table table, const void *row)
{
    (void)unused;
    static unsigned rows;
    gs_sink *sink = gs_writer_sink(writer);
    if (!gs_table_is_kept(table)) {
        if (size_limit && !full && rows++ % ROWS_PER_CHECK == 0)
            full = gs_writer_size(writer) + SIZE_MARGIN > size_limit;
        if (full) {
            gs_coverage_add_row(&over_limit, table, row);
            return 0;
        }
    }
    if (table == GS_TABLE_DEVICES)
        gs_metadata_add_costs(sink, ((const gs_device_row *)row)->name);
    has_new_rows = true;
    return sink->add(sink, table, row);
}

static void make_folders(void)
{
    char folder[PATH_MAX];
    for (const char *end = path; (end = strchr(end + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        mkdir(folder, 0777); /* a failure shows when the file is made */
    }
}

static void open_trace(void)
{
    gs_fillers fillers;
    gs_descriptors_isolate(&fillers, GS_FLOOR_OUTPUT);
    make_folders();
    writer = gs_writer_create(path, &failure);
    if (writer) {
        file = open(path, O_PATH | O_CLOEXEC);
        gs_metadata_add_machine(gs_writer_sink(writer)); /* which opens SQLite's other files */
    }
    gs_descriptors_release(&fillers);
    failed = !writer;
}

static int commit(const gs_commit_order *latest)
{
    struct stat status;
    if (fstat(file, &status) == 0 && !status.st_nlink)
        return gs_fail(&failure, GS_BAD_CALL,
                       "%s was removed while it was being written. Record again, and leave the "
                       "folder in place.",
                       path);
    gs_sink *sink = gs_writer_sink(writer);
    int64_t now = gs_now();
    if (has_new_rows || latest->is_last) {
        gs_metadata_add_number(sink, "end_ns", now);
        gs_metadata_add_number(sink, "settled_ns", latest->settled_at);
    }
    has_new_rows = false;
    if (!latest->is_last)
        return gs_writer_commit(writer, &failure);
    if (over_limit.span.end) {
        over_limit.span.end = now;
        gs_hole_row hole = gs_coverage_hole(over_limit, GS_HOLE_SIZE_LIMIT);
        sink->add(sink, GS_TABLE_HOLES, &hole);
    }
    gs_metadata_add_number(sink, "complete", 1);
    return gs_writer_close(writer, &failure);
}

static void write_death(void)
{
    const gs_death *death = atomic_exchange(&unwritten_death, NULL);
    if (!death || failed)
        return;
    gs_sink *sink = gs_writer_sink(writer);
    gs_metadata_add(sink, GS_META_SIGNAL, death->signal);
    if (death->module)
        gs_metadata_add(sink, GS_META_SIGNAL_MODULE, death->module);
    if (death->cause)
        gs_metadata_add(sink, GS_META_SIGNAL_CAUSE, death->cause);
    failed = gs_writer_commit(writer, &failure) < 0;
    has_death = !failed;
}

/* The next page, or else NULL and the order to commit. */
static gs_page *await_work(gs_commit_order *taken)
{
    for (;; sem_wait(&has_work)) {
        write_death();
        pthread_mutex_lock(&lock);
        gs_page *page = gs_page_queue_pop(&queue);
        bool takes_order = !page && is_ordered;
        if (takes_order) {
            *taken = order;
            is_ordered = false;
        }
        pthread_mutex_unlock(&lock);
        if (page || takes_order)
            return page;
    }
}

/* After a failure the file is left as a crash would leave it, with all that was committed. */
static void *run(void *unused)
{
    open_trace();
    gs_commit_order taken = {0};
    for (int pages = 0; !taken.is_last; progress++) {
        gs_page *page = await_work(&taken);
        bool is_due = !page || ++pages == PAGES_PER_COMMIT;
        if (page && !failed && gs_page_unpack(page, &(gs_sink){add_row}) < 0)
            is_due = true; /* which gives the reason */
        free(page);
        if (!is_due)
            continue;
        pages = 0;
        if (!failed)
            failed = commit(&taken) < 0;
        committed = taken.is_last ? UINT64_MAX : taken.ticket;
    }
    return unused;
}

static int name_file(const char *output, const char *folder, gs_error *error)
{
    char host[HOST_NAME_MAX + 1] = "", rank[32] = "";
    gethostname(host, sizeof host - 1);
    for (char *slash; (slash = strchr(host, '/'));)
        *slash = '_';
    if (gs_rank_of_process().rank >= 0)
        snprintf(rank, sizeof rank, GS_RANK_MARK "%" PRId64, gs_rank_of_process().rank);
    bool is_relative = *output != '/' && *folder;
    /* The time tells apart processes with one id: after an exec, or in containers. */
    int length =
        snprintf(path, sizeof path, "%s%s%s/%s%s.%d.%" PRId64 GS_TRACE_SUFFIX,
                 is_relative ? folder : "", is_relative ? "/" : "",
                 *output ? output : "gapscope-trace", host, rank, getpid(), gs_now() / GS_US);
    if (length < 0 || (size_t)length >= sizeof path)
        return gs_fail(error, GS_BAD_CALL, "the output folder's path is too long. Choose another.");
    return 0;
}

int gs_output_start(const gs_recording *options, const char *folder, gs_error *error)
{
    size_limit = options->max_size;
    if (name_file(options->output, folder, error) < 0)
        return -1;
    is_started = sem_init(&has_work, 0, 0) == 0;
    return gs_thread_start("gapscope-write", run, error);
}

const char *gs_output_path(void)
{
    return path;
}

void gs_output_submit(gs_page *page)
{
    pthread_mutex_lock(&lock);
    gs_page_queue_push(&queue, page);
    pthread_mutex_unlock(&lock);
    sem_post(&has_work);
}

size_t gs_output_backlog(void)
{
    pthread_mutex_lock(&lock);
    size_t bytes = queue.bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}

void gs_output_commit(gs_commit_order given)
{
    pthread_mutex_lock(&lock);
    order = given;
    is_ordered = true;
    pthread_mutex_unlock(&lock);
    sem_post(&has_work);
}

bool gs_output_await(uint64_t ticket, int64_t patience)
{
    uint64_t seen = progress;
    for (int64_t since = gs_now(); committed < ticket; gs_sleep(GS_MS / 2)) {
        if (seen != progress) {
            seen = progress;
            since = gs_now();
        }
        if (gs_now() - since > patience || gs_now() >= waits_end_at)
            return false;
    }
    return true;
}

void gs_output_stop_waiting_at(int64_t time)
{
    waits_end_at = time;
}

void gs_output_add_death(const gs_death *given)
{
    unwritten_death = given;
    if (is_started)
        sem_post(&has_work);
}

bool gs_output_has_death(void)
{
    return has_death;
}

const char *gs_output_failure(void)
{
    return failed ? failure.message : NULL;
}

bool gs_output_is_full(void)
{
    return full;
}
