/* The one error convention: a function that can fail returns -1 or NULL and fills a gs_error. */
#ifndef GS_UTIL_ERROR_H
#define GS_UTIL_ERROR_H

#define GS_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The exit codes of every command but `run` and `record`. */
typedef enum {
    GS_OK = 0,
    GS_BUDGET_BROKEN = 1,
    GS_BAD_CALL = 2,
    GS_BAD_TRACE = 3,
} gs_status;

typedef struct {
    gs_status status;
    char message[1024]; /* the cause, then the remedy; may hold users' text */
} gs_error;

/* Fills `error` and returns -1. */
int gs_fail(gs_error *error, gs_status status, const char *format, ...) GS_PRINTF(3, 4);

#endif
