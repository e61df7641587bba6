/* File descriptors of ours in someone else's process. */
#ifndef GS_CUPTI_DESCRIPTORS_H
#define GS_CUPTI_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/types.h>

/* Reads the start of one of the kernel's files. The text is empty where that fails. It is no point
 * at which a thread can be cancelled, so it suits the program's threads too. */
void gs_read_kernel_text(const char *path, char *text, size_t size);

/* A program may close every descriptor and open files of its own, which get the lowest numbers.
 * Ours lie from these numbers up, so that nothing of ours reaches such a file. */
typedef enum {
    GS_FLOOR_OUTPUT = 160,
    GS_FLOOR_MONITOR = 176,
    GS_FLOOR_UNWINDER = 192,
    GS_FLOOR_THREADS = 200,
} gs_floor;

/* Placeholders for the free numbers below a floor. */
typedef struct {
    int at[GS_FLOOR_THREADS];
    int count;
} gs_fillers;

/* Until the release, new descriptors lie at or above `floor`. */
void gs_descriptors_fill(gs_fillers *fillers, gs_floor floor);
void gs_descriptors_release(gs_fillers *fillers);
/* Gives this thread a table of descriptors that the program can neither close nor pass to a child,
 * and fills it for good. Where the kernel refuses, it does what gs_descriptors_fill does. */
void gs_descriptors_isolate(gs_fillers *fillers, gs_floor floor);

typedef struct {
    dev_t device;
    ino_t inode;
} gs_file_identity;

gs_file_identity gs_descriptor_identity(int descriptor);
bool gs_descriptor_is(int descriptor, gs_file_identity identity);

#endif
