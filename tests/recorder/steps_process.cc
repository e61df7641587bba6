// The actor's steps that any process might take.
#include "actor.h"

#include <atomic>
#include <chrono>
#include <stdexcept>

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

// The faults that this process alone sees.
std::atomic<long> clock_step, disk_delay_ms;
std::atomic<bool> disk_is_full, disk_is_stalled, disk_crashes;

NOINLINE void work_on_host(long ms)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(ms);
    while (std::chrono::steady_clock::now() < end)
        for (volatile int i = 0; i < 10000; i = i + 1) {
        }
}

// The child takes the next `count` steps, and the parent those after them.
void fork_child(long count)
{
    pid_t child = fork();
    int status = 0;
    if (child == 0) {
        rest[count] = nullptr;
        return;
    }
    waitpid(child, &status, 0);
    printf("child ended with %#x\n", status);
    rest += count;
}

// As a daemon does. Nothing may be written to the files that then take the numbers.
void replace_descriptors()
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        syscall(SYS_close, descriptor); // unseen by sanitizers, which know of one table only
    for (int i = 0; i < 64; i++)
        require(open("own-file", O_RDWR | O_CREAT, 0600) >= 0, "open");
}

void use_sqlite()
{
    const char *library = "libsqlite3.so.0";
    void *database;
    require(!dlsym(RTLD_DEFAULT, "sqlite3_open") && !dlsym(RTLD_DEFAULT, "unw_backtrace"),
            "no leaked symbols");
    CHECK(find<int(const char *, void **)>(library, "sqlite3_open")(
        ("own-" + std::to_string(getpid()) + ".db").c_str(), &database));
    CHECK(find<int(void *, const char *, void *, void *, void *)>(library, "sqlite3_exec")(
        database, "CREATE TABLE IF NOT EXISTS t (x)", nullptr, nullptr, nullptr));
    CHECK(find<int(void *)>(library, "sqlite3_close")(database));
    CHECK(find<int()>(library, "sqlite3_shutdown")());
}

void throw_and_catch()
{
    try {
        launch(spin, 0);
        throw std::runtime_error("caught");
    } catch (const std::exception &error) {
        puts(error.what());
    }
}

void become_real_time()
{
    sched_param priority = {1};
    if (sched_setscheduler(0, SCHED_FIFO, &priority) != 0)
        puts("not permitted");
}

} // namespace

Steps process_steps()
{
    return {
        {"sleep", sleep_ms},
        {"work", work_on_host},
        {"await", [](long) { puts("waiting"), getchar(); }},
        {"exit", [](long status) { exit(static_cast<int>(status)); }},
        {"_exit", [](long status) { _exit(static_cast<int>(status)); }},
        {"quick_exit", [](long status) { quick_exit(static_cast<int>(status)); }},
        {"exec", [](long) { execv("/proc/self/exe", rest - 1); }},
        {"execl", [](long) { execlp("sh", "sh", "-c", "echo $0; exit 5", "replaced", nullptr); }},
        {"failed-exec", [](long) { execl("/nonexistent", "x", nullptr), printf("%d\n", errno); }},
        {"fork", fork_child},
        {"close-all", [](long) { replace_descriptors(); }},
        {"sqlite", [](long) { use_sqlite(); }},
        {"throw", [](long) { throw_and_catch(); }},
        {"real-time", [](long) { become_real_time(); }},
        {"step-clock", [](long seconds) { clock_step += seconds; }},
        {"fill-disk", [](long) { disk_is_full = true; }},
        {"stall-disk", [](long on) { disk_is_stalled = on; }},
        {"slow-disk", [](long ms) { disk_delay_ms = ms; }},
        {"crash-disk", [](long) { disk_crashes = true; }},
    };
}

// The two below replace libc's for the whole process. SQLite writes with pwrite64.

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec *time) noexcept
{
    long result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME)
        time->tv_sec += clock_step;
    return static_cast<int>(result);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    while (disk_is_stalled)
        usleep(1000);
    if (disk_delay_ms)
        usleep(disk_delay_ms * 1000);
    if (disk_crashes)
        *static_cast<volatile int *>(forbidden_page()) = 1;
    errno = ENOSPC;
    return disk_is_full ? -1 : syscall(SYS_pwrite64, descriptor, data, size, offset);
}
