#include "cupti/warning.h"

#include "cupti/descriptors.h"
#include "util/map.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The main thread's, which a thread with descriptors of its own can reach only by name. */
#define PROGRAMS_STANDARD_ERROR "/proc/self/fd/2"

enum {
    FORMAT_LIMIT = 64,
    PER_FORMAT = 4,
    READER_PATIENCE_MS = 20
};

typedef struct {
    size_t length;
    char text[1200];
} line;

static gs_file_identity standard_error;

void gs_warnings_start(void)
{
    standard_error = gs_descriptor_identity(STDERR_FILENO);
}

/* Leaves room for the end of the line. */
static void put(line *out, char letter)
{
    if (out->length < sizeof out->text - 1)
        out->text[out->length++] = (char)((unsigned char)letter < ' ' ? '?' : letter);
}

static void put_text(line *out, const char *text)
{
    while (text && *text)
        put(out, *text++);
}

static void put_number(line *out, uint64_t number, unsigned base)
{
    uint64_t weight = 1;
    while (number / weight >= base)
        weight *= base;
    for (; weight; weight /= base)
        put(out, "0123456789abcdef"[number / weight % base]);
}

/* From a conversion that it does not know, the format is copied as it stands. */
static void put_formatted(line *out, const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            put(out, *format);
            continue;
        }
        size_t modifiers = strspn(format, "lz");
        char conversion = format[modifiers];
        if (conversion == 's') {
            put_text(out, va_arg(arguments, const char *));
        } else if (conversion == 'd') {
            int64_t number = modifiers ? va_arg(arguments, int64_t) : va_arg(arguments, int);
            put_text(out, number < 0 ? "-" : "");
            put_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
        } else if (conversion == 'u' || conversion == 'x') {
            put_number(out, modifiers ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned),
                       conversion == 'x' ? 16 : 10);
        } else {
            put_text(out, format - 1);
            return;
        }
        format += modifiers;
    }
}

/* Takes the slot if it is free. Returns what it held before, or 0. */
static uint64_t claim(_Atomic uint64_t *slot, uint64_t key)
{
    uint64_t held = 0;
    atomic_compare_exchange_strong(slot, &held, key);
    return held;
}

/* The bound is for each format, so that a flood of one kind hides no other. */
static bool is_due(const char *format, const char *text)
{
    static struct {
        _Atomic uint64_t format, texts[PER_FORMAT];
    } printed[FORMAT_LIMIT];
    uint64_t format_key = gs_hash_text(0, format) | 1, text_key = gs_hash_text(0, text) | 1;
    for (size_t i = 0; i < FORMAT_LIMIT; i++) {
        uint64_t held = claim(&printed[i].format, format_key);
        if (held && held != format_key)
            continue;
        for (size_t turn = 0; turn < PER_FORMAT; turn++) {
            held = claim(&printed[i].texts[turn], text_key);
            if (!held || held == text_key)
                return !held;
        }
        break;
    }
    return false;
}

/* A reader that has gone or does not read must neither end the program nor hold it up. */
static void write_line(int descriptor, const line *out)
{
    sigset_t broken_pipe, before, pending;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    sigpending(&pending);
    if (poll(&(struct pollfd){descriptor, POLLOUT}, 1, READER_PATIENCE_MS) != 0 &&
        syscall(SYS_write, descriptor, out->text, out->length) < 0 && errno == EPIPE &&
        !sigismember(&pending, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void print(const line *out)
{
    struct stat status;
    if (gs_descriptor_is(STDERR_FILENO, standard_error)) {
        write_line(STDERR_FILENO, out);
    } else if (stat(PROGRAMS_STANDARD_ERROR, &status) == 0 &&
               status.st_ino == standard_error.inode && status.st_dev == standard_error.device) {
        int descriptor = (int)syscall(SYS_openat, AT_FDCWD, PROGRAMS_STANDARD_ERROR,
                                      O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (descriptor >= 0) {
            write_line(descriptor, out);
            syscall(SYS_close, descriptor);
        }
    }
}

void gs_warn(const char *format, ...)
{
    int saved = errno;
    line out = {0};
    put_text(&out, "gapscope: ");
    va_list arguments;
    va_start(arguments, format);
    put_formatted(&out, format, arguments);
    va_end(arguments);
    if (is_due(format, out.text)) {
        out.text[out.length++] = '\n';
        print(&out);
    }
    errno = saved;
}
