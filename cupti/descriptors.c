#include "cupti/descriptors.h"

#include "util/numbers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 5.9, and missing from older headers. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE 2U
#endif

/* These are raw system calls because sanitizers take all threads to share one table. */

void gs_read_kernel_text(const char *path, char *text, size_t size)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), length = 0;
    if (file >= 0) {
        length = syscall(SYS_read, file, text, size - 1);
        syscall(SYS_close, file);
    }
    text[gs_max(length, 0)] = '\0';
}

void gs_descriptors_fill(gs_fillers *fillers, gs_floor floor)
{
    for (fillers->count = 0; fillers->count < (int)GS_COUNT(fillers->at);) {
        int filler = (int)syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
        if (filler < 0) {
            gs_descriptors_release(fillers); /* the limit on descriptors is below the floor */
            return;
        }
        if (filler >= (int)floor) {
            syscall(SYS_close, filler);
            return;
        }
        fillers->at[fillers->count++] = filler;
    }
}

void gs_descriptors_release(gs_fillers *fillers)
{
    while (fillers->count)
        syscall(SYS_close, fillers->at[--fillers->count]);
}

void gs_descriptors_isolate(gs_fillers *fillers, gs_floor floor)
{
    bool alone = syscall(SYS_close_range, 0U, ~0U, CLOSE_RANGE_UNSHARE) == 0;
    gs_descriptors_fill(fillers, floor);
    if (alone)
        fillers->count = 0;
}

gs_file_identity gs_descriptor_identity(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return (gs_file_identity){0};
    return (gs_file_identity){status.st_dev, status.st_ino};
}

bool gs_descriptor_is(int descriptor, gs_file_identity identity)
{
    gs_file_identity now = gs_descriptor_identity(descriptor);
    return now.inode && now.inode == identity.inode && now.device == identity.device;
}
