#include "calibrate/cache.h"
#include "cli/command.h"
#include "config/config.h"
#include "config/libraries.h"
#include "config/recording.h"
#include "launch/preload.h"
#include "trial/plan.h"
#include "util/numbers.h"
#include "util/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_DRIVER 12000
#define CUDA_HAS_NO_DEVICE 100
#define CUPTI_LACKS_PRIVILEGES 35
#define CUPTI_HAS_ANOTHER_CLIENT 39

/* What earlier examinations found, for later ones. */
typedef struct {
    gs_recording recording;
    char gpu[256];    /* empty where there is none */
    const char *text; /* the latest result, with its remedy */
    gs_arena arena;
} machine;

static bool conclude(machine *here, bool works, const char *format, ...) GS_PRINTF(3, 4);

static bool conclude(machine *here, bool works, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    here->text = gs_arena_vprint(&here->arena, format, args);
    va_end(args);
    return works;
}

static bool examine_configuration(machine *here)
{
    gs_config config;
    gs_error error;
    bool valid = gs_config_load(&config, NULL, &error) == 0 &&
                 gs_recording_load(&here->recording, &error) == 0;
    const char *source = config.path ? config.path : "no " GS_CONFIG_NAME ", so the defaults";
    gs_config_free(&config);
    return conclude(here, valid, "%s", valid ? source : error.message);
}

static bool examine_library(machine *here, const gs_preloaded *library)
{
    gs_error error;
    const char *shim = gs_preload_find_whole(&here->arena, library, &error);
    return conclude(here, shim != NULL, "%s", shim ? shim : error.message);
}

static bool examine_recorder(machine *here)
{
    return examine_library(here, &gs_recorder_library);
}

static bool examine_trials(machine *here)
{
    return examine_library(here, &gs_trial_library);
}

static void name_first_gpu(machine *here, void *driver)
{
    int (*get_device)(int *, int) = (int (*)(int *, int))dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = (int (*)(char *, int, int))dlsym(driver, "cuDeviceGetName");
    int device;
    if (!get_device || !get_name || get_device(&device, 0) != 0 ||
        get_name(here->gpu, sizeof here->gpu, device) != 0)
        snprintf(here->gpu, sizeof here->gpu, "a GPU with no name");
}

static bool examine_driver(machine *here)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    if (!start)
        return conclude(here, false,
                        "there is no libcuda.so.1. Install NVIDIA's driver; for a container, give "
                        "it the GPU (docker run --gpus all).");
    int status = start(0), version = gs_driver_version();
    if (status != 0)
        return conclude(here, false,
                        "%s (CUDA error %d). Check nvidia-smi, CUDA_VISIBLE_DEVICES, and that no "
                        "folder of stubs is on LD_LIBRARY_PATH.",
                        status == CUDA_HAS_NO_DEVICE ? "it sees no GPU" : "it did not start",
                        status);
    name_first_gpu(here, driver);
    bool recent = version >= OLDEST_DRIVER;
    return conclude(here, recent, "CUDA %d.%d, %s%s", version / 1000, version % 1000 / 10,
                    here->gpu, recent ? "" : ". Update the driver: recording needs CUDA 12.");
}

static void ignore_callback(void)
{
}

/* Subscribing is where CUPTI first meets the driver. Returns its error number. */
static int try_subscribing(const gs_cupti_library *cupti)
{
    typedef int subscribe_function(void **subscriber, void (*callback)(void), void *data);
    subscribe_function *subscribe = (subscribe_function *)dlsym(cupti->handle, "cuptiSubscribe");
    int (*unsubscribe)(void *) = (int (*)(void *))dlsym(cupti->handle, "cuptiUnsubscribe");
    void *subscriber;
    int status = subscribe ? subscribe(&subscriber, ignore_callback, NULL) : -1;
    if (status == 0 && unsubscribe)
        unsubscribe(subscriber);
    return status;
}

static bool examine_cupti(machine *here)
{
    gs_cupti_library cupti;
    gs_error error;
    if (gs_cupti_library_load(&cupti, here->recording.cupti, &error) < 0)
        return conclude(here, false,
                        "%s A program that brings its own, as PyTorch does, needs none.",
                        error.message);
    int status = *here->gpu ? try_subscribing(&cupti) : 0;
    if (status == CUPTI_LACKS_PRIVILEGES)
        return conclude(here, false,
                        "CUPTI lacks privileges. On Jetson, run as root, or with CUPTI 13 get "
                        "access to the GPU's device nodes.");
    if (status == CUPTI_HAS_ANOTHER_CLIENT)
        return conclude(here, false,
                        "another profiler or debugger holds CUPTI. Run without it, and unset "
                        "CUDA_INJECTION64_PATH.");
    if (status != 0)
        return conclude(
            here, false,
            "%s does not start with this driver and GPU (error %d). Name one that suits "
            "them with --cupti or GAPSCOPE_CUPTI.",
            cupti.path, status);
    return conclude(here, true, "%s (version %u)", cupti.path, cupti.version);
}

/* Whether the file has a line that starts so. */
static bool file_has(const char *path, const char *start)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool found = false;
    for (char line[256]; !found && fgets(line, sizeof line, file);)
        found = gs_text_starts_with(line, start);
    fclose(file);
    return found;
}

static bool examine_thread_state(machine *here)
{
    static const char path[] = "/proc/thread-self/schedstat";
    if (file_has(path, "") && !file_has(path, "0 0 0"))
        return conclude(here, true, "CPU time, switches, page faults and run-queue delay");
    return conclude(here, false,
                    "%s gives no run-queue delay, so being preempted is harder to tell. It needs a "
                    "kernel with CONFIG_SCHED_INFO.",
                    path);
}

static bool examine_clocks(machine *here)
{
    if (dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL))
        return conclude(here, true, "NVML, for --gpu-clocks");
    return conclude(here, false,
                    "--gpu-clocks needs libnvidia-ml.so.1, which comes with the driver.");
}

static bool examine_calibration(machine *here)
{
    gs_calibration costs;
    if (*here->gpu && gs_calibration_load(&costs, here->gpu))
        return conclude(here, true, "this machine's own costs");
    return conclude(here, false,
                    "predictions use built-in costs. 'gapscope calibrate' measures a GPU's own.");
}

static const struct {
    const char *name;
    bool (*examine)(machine *);
    bool needed; /* without it, nothing can be recorded */
} examinations[] = {
    {"configuration", examine_configuration, true},
    {"recorder", examine_recorder, true},
    {"driver", examine_driver, true},
    {"CUPTI", examine_cupti, true},
    {"try and apply", examine_trials, false},
    {"thread state", examine_thread_state, false},
    {"GPU clocks", examine_clocks, false},
    {"calibration", examine_calibration, false},
};

static int doctor(const gs_arguments *arguments, gs_error *error)
{
    (void)error;
    machine here = {0};
    bool can_record = true;
    for (size_t i = 0; i < GS_COUNT(examinations); i++) {
        bool works = examinations[i].examine(&here), fatal = !works && examinations[i].needed;
        const char *mark = works ? "ok" : "note";
        printf("%-7s%-15s%s\n", fatal ? "FAILS" : mark, examinations[i].name,
               gs_text_printable(&here.arena, here.text));
        can_record = can_record && !fatal;
    }
    gs_arena_free(&here.arena);
    puts(can_record ? "\nPrograms can be recorded here."
                    : "\nTo record here, mend what FAILS. Reading traces needs no GPU, driver or "
                      "CUPTI.");
    return can_record || !gs_argument(arguments, "strict") ? GS_OK : GS_BUDGET_BROKEN;
}

static const gs_option options[] = {
    {"strict", 0, NULL, "exit 1 unless programs can be recorded here"},
    {0},
};

const gs_command gs_doctor_command = {
    .name = "doctor",
    .summary = "say what works here, and the remedy for what does not",
    .description =
        "Looks for the recorder, the driver, CUPTI and the rest as the recorder would.\n",
    .examples = "  gapscope doctor\n"
                "  GAPSCOPE_CUPTI=/opt/cuda/lib64/libcupti.so.12 gapscope doctor\n",
    .options = {options},
    .run = doctor,
};
