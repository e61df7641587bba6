/* Another thread's Python stack, read while that thread sleeps or runs, with no GIL and no signal.
 *
 * The kernel copies all that is read, so nothing that the thread or the interpreter does meanwhile
 * can fault or block the reader. Where process_vm_readv is forbidden there are no frames. */
#ifndef GS_CUPTI_PYTHON_PEEK_H
#define GS_CUPTI_PYTHON_PEEK_H

#include "cupti/python.h"

#include <pthread.h>

/* `state` is what gs_python_thread returned on `thread`, however long ago. Fills in `frames` and
 * their `names`, innermost first, and returns their number. Keys are those of gs_python_capture;
 * `code` is NULL. Calls that began or ended during the reading are left out, so the innermost frame
 * of a running thread may be a caller of what ran. It allocates, and is for one thread only. */
size_t gs_python_peek(const void *state, pthread_t thread, gs_python_frame *frames,
                      gs_python_names *names, size_t capacity);

#endif
