/* This process's place in a job of mpirun, srun or torchrun. Safe inside a traced program. */
#ifndef GS_CONFIG_RANK_H
#define GS_CONFIG_RANK_H

#include <stdint.h>

/* A rank's trace is named HOST.rankN.PID.gapscope. The launcher tells old traces by this part. */
#define GS_RANK_MARK ".rank"

typedef struct {
    int64_t rank; /* -1 outside a launcher */
    int64_t size; /* -1 where it is not known */
    char job[96]; /* equal for all ranks of one start, and for no other; empty if there is none */
} gs_rank;

gs_rank gs_rank_of_process(void);
/* -1 where the file's name holds none. */
int64_t gs_rank_of_trace(const char *name);

#endif
