/* How a process died of a signal, in the words that the recorder, `record` and the report share.
 * All of this is safe in a signal handler. */
#ifndef GS_UTIL_DEATH_H
#define GS_UTIL_DEATH_H

/* The keys in a trace's meta table. */
#define GS_META_SIGNAL "signal"
#define GS_META_SIGNAL_MODULE "signal_module"
#define GS_META_SIGNAL_CAUSE "signal_cause"

#define GS_CAUSE_GAPSCOPE "gapscope"
#define GS_CAUSE_CUPTI "cupti"
#define GS_CAUSE_STACK_OVERFLOW "stack-overflow"

/* Each member is NULL where it is not known. */
typedef struct {
    const char *signal; /* its name; NULL for a process that did not die of one */
    const char *module; /* the path of the code that faulted or called abort */
    const char *cause;  /* a GS_CAUSE_ */
} gs_death;

/* `SIGSEGV`, or `a real-time signal`. */
const char *gs_signal_name(int number);
/* What the cause means for the user, as sentences that each follow a space; or "". */
const char *gs_death_remark(const gs_death *death);

#endif
