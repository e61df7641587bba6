#include "cupti/gaps/probe.h"

#include "cupti/gaps/proc.h"
#include "util/numbers.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD (200 * GS_US)
#define BIT(number) (UINT64_C(1) << (number))

/* One sample fills the ring, so further ticks cost the thread no copy. */
enum {
    PROBE_LIMIT = 8,
    RING_SIZE = 32768,
    STACK_SIZE = 32000
};

#ifdef __aarch64__
#define REGISTERS                                                                                  \
    (BIT(PERF_REG_ARM64_X29) | BIT(PERF_REG_ARM64_LR) | BIT(PERF_REG_ARM64_SP) |                   \
     BIT(PERF_REG_ARM64_PC))
#else
#define REGISTERS (BIT(PERF_REG_X86_BP) | BIT(PERF_REG_X86_SP) | BIT(PERF_REG_X86_IP))
#endif

typedef struct {
    struct perf_event_header header;
    uint64_t abi, fp;
#ifdef __aarch64__
    uint64_t link;
#endif
    uint64_t sp, pc, size, stack[STACK_SIZE / sizeof(uint64_t)], used;
} sample_record;

/* It stays open and turned off between samples: unmapping a ring interrupts the program's threads.
 */
typedef struct {
    pid_t thread; /* 0 if it is not open */
    int event;
    struct perf_event_mmap_page *ring;
    uint64_t last_use;
} probe;

static probe probes[PROBE_LIMIT];
static size_t mapping_size;
static bool is_allowed;

/* A seccomp filter may answer this call by killing the process, and cannot be asked first. */
static int open_event(pid_t thread)
{
    struct perf_event_attr wanted = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof wanted,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERIOD,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTERS,
        .sample_stack_user = STACK_SIZE,
        .wakeup_events = 1,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    if (!gs_proc_is_unfiltered())
        return -1;
    return (int)syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The first event on a machine takes many milliseconds to open. This one stays, and never runs. */
void gs_probes_start(void)
{
    mapping_size = (size_t)(getpagesize() + gs_max(getpagesize(), RING_SIZE));
    is_allowed = open_event(0) >= 0;
}

static void close_probe(probe *old)
{
    if (old->thread) {
        munmap(old->ring, mapping_size);
        syscall(SYS_close, old->event);
    }
    *old = (probe){0};
}

static probe *probe_for(pid_t thread)
{
    probe *oldest = probes;
    for (probe *each = probes; each < probes + PROBE_LIMIT; each++) {
        if (each->thread == thread)
            return each;
        if (each->last_use < oldest->last_use)
            oldest = each;
    }
    close_probe(oldest);
    int event = open_event(thread);
    if (event < 0)
        return NULL;
    void *ring = mmap(NULL, mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring == MAP_FAILED) {
        syscall(SYS_close, event);
        return NULL;
    }
    *oldest = (probe){thread, event, ring};
    return oldest;
}

static void read_ring(const struct perf_event_mmap_page *ring, uint64_t at, void *to, size_t size)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t start = at % ring->data_size;
    size_t first = (size_t)gs_min((int64_t)size, (int64_t)(ring->data_size - start));
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

/* Empties the ring. */
static bool take_record(struct perf_event_mmap_page *ring, sample_record *record)
{
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    bool is_found = false;
    for (uint64_t at = ring->data_tail; at < head && !is_found; at += record->header.size) {
        read_ring(ring, at, &record->header, sizeof record->header);
        is_found =
            record->header.type == PERF_RECORD_SAMPLE && record->header.size == sizeof *record;
        if (is_found)
            read_ring(ring, at, record, sizeof *record);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    return is_found;
}

bool gs_probe_take(pid_t thread, int64_t patience, gs_walk_start *into)
{
    static sample_record record;
    static uint64_t uses;
    probe *own = is_allowed ? probe_for(thread) : NULL;
    if (!own)
        return false;
    own->last_use = ++uses;
    struct pollfd ready = {own->event, POLLIN, 0};
    poll(&ready, 1, 0); /* forgets a sample that came after the last wait */
    syscall(SYS_ioctl, own->event, PERF_EVENT_IOC_ENABLE, 0);
    ppoll(&ready, 1, &(struct timespec){patience / GS_SECOND, patience % GS_SECOND}, NULL);
    syscall(SYS_ioctl, own->event, PERF_EVENT_IOC_DISABLE, 0);
    if (ready.revents & POLLHUP) {
        close_probe(own); /* its thread has ended, and the id may be another's now */
        return false;
    }
    if (!take_record(own->ring, &record))
        return false;
    into->registers = (gs_registers){record.pc, record.sp, record.fp, 0};
#ifdef __aarch64__
    into->registers.link = record.link;
#endif
    into->start = record.sp;
    into->end = record.sp + record.used;
    into->copy = record.stack;
    return true;
}
