/* Python's garbage collections, seen through an entry in gc.callbacks. */
#ifndef GS_CUPTI_PYTHON_GC_H
#define GS_CUPTI_PYTHON_GC_H

#include <stdbool.h>
#include <stdint.h>

#define GS_PYTHON_GENERATIONS 3

/* Runs on the collecting thread. `collected` is 0 at a start. No stop comes without its start,
 * but a start may lack its stop if the program changes gc.callbacks in between. */
typedef void gs_python_collection_callback(bool starts, int generation, int64_t collected);

/* Call it once, after gs_python_start, on any thread; it neither needs nor waits for the GIL. The
 * calls begin when the main thread next runs Python, and a forked child gets none. False if there
 * is no running interpreter that can be read, or it turns the request down. */
bool gs_python_watch_collections(gs_python_collection_callback *callback);

#endif
