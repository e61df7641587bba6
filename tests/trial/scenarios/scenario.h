/* Correct programs on the driver API that check their own results, on a GPU or on the simulation.
 * They are compiled twice: to link libcuda.so.1, and with LOADS_DRIVER to open it. */
#ifndef GS_TESTS_TRIAL_SCENARIO_H
#define GS_TESTS_TRIAL_SCENARIO_H

#include "tests/trial/kernels.h"

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    ROUNDS = 200,
    STEPS = 12, /* in a round */
    BLOCK = 32
};

/* The linker gathers these, so that each is looked up before the first call. */
typedef struct __attribute__((aligned(32))) {
    const char *name, *exported;
    void *address;
} driver_import;

typedef struct __attribute__((aligned(32))) {
    const char *name;
    void (*run)(void);
} scenario;

#define TEXT(name) #name
#ifdef LOADS_DRIVER
#define IMPORTED(function, name)                                                                   \
    ({                                                                                             \
        static driver_import import                                                                \
            __attribute__((section("driver_imports"), used)) = {name, TEXT(function)};             \
        (__typeof__(&(function)))import.address;                                                   \
    })
#else
#define IMPORTED(function, name) function
#endif

#define ATTEMPT(function, ...) IMPORTED(function, #function)(__VA_ARGS__)
#define CU(function, ...)                                                                          \
    expect_equal(IMPORTED(function, #function)(__VA_ARGS__), 0, #function, __FILE__, __LINE__)
#define EXPECT_EQUAL(got, wanted) expect_equal(got, wanted, #got, __FILE__, __LINE__)
#define EXPECT(condition) expect_equal(!!(condition), 1, #condition, __FILE__, __LINE__)

#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    static scenario name##_entry __attribute__((section("scenarios"), used)) = {#name, name};      \
    static void name(void)

void expect_equal(uint64_t got, uint64_t wanted, const char *what, const char *file, int line);
int run_scenario(int count, char **words);

extern char **command_line;
extern CUcontext context;
extern CUmodule module;
extern CUfunction mix, mix_odd, dawdle;
extern const char kernels_ptx[];

void start(void);
void load_kernels(void);
CUstream new_stream(unsigned flags);

/* A number in memory that the GPU can reach, with what the work sent so far will make of it. */
typedef struct {
    CUdeviceptr at;
    uint64_t expected;
    CUstream stream;
} cell;

cell new_cell(CUstream stream);
/* On the stream of `to`. */
void mix_into(cell *to, const cell *from, uint64_t value, unsigned grid);
/* The same STEPS launches each time. */
void run_round(cell *target);
void run_odd_step(cell *target, unsigned seed);
/* With a copy on the default stream, and no other wait. */
uint64_t download(CUdeviceptr address);
void verify(const cell *target);
/* Makes the GPU late: a real one would otherwise hide a wait that was dropped. */
void delay(CUstream stream, uint64_t nanoseconds);

#define LATE 100000

#endif
