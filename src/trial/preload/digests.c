#include "trial/preload/digests.h"

#include "trial/preload/process.h"
#include "trial/preload/visible.h"
#include "util/demangle.h"
#include "util/map.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Addresses differ from run to run, and lie between these. */
#define LOWEST_ADDRESS (UINT64_C(1) << 32)
#define HIGHEST_ADDRESS (UINT64_C(1) << 57)

static void add(gs_digest_kind kind, uint64_t digest)
{
    __atomic_fetch_add(&gs_process.tally->digests[kind], digest, __ATOMIC_RELAXED);
}

static bool is_number_type(const char *type, size_t length)
{
    static const char *const endings[] = {"*",    "restrict", "bool",  "char",  "short",
                                          " int", "long",     "float", "double"};
    for (size_t i = 0; i < GS_COUNT(endings); i++) {
        size_t size = strlen(endings[i]);
        if (size <= length && memcmp(type + length - size, endings[i], size) == 0 &&
            (i < 2 || size == length || endings[i][0] == ' ' || type[length - size - 1] == ' '))
            return true;
    }
    return length == strlen("int") && memcmp(type, "int", length) == 0;
}

/* Goes back through the parameter list that ends a demangled name. */
static void read_types(gs_known_kernel *kernel, const char *name)
{
    const char *end = strrchr(name, ')');
    uint32_t index = kernel->parameter_count;
    int depth = 0;
    for (const char *at = end; at && at > name && index > 0 && depth >= 0;) {
        at--;
        depth += (strchr(")>]}", *at) != NULL) - (strchr("(<[{", *at) != NULL);
        if (depth > 0 || (depth == 0 && *at != ','))
            continue;
        const char *type = at + 1 + (*at == ',');
        kernel->parameters[--index].is_number = is_number_type(type, (size_t)(end - type));
        end = at;
    }
    /* A pack of templates can stand for any number of them. */
    for (uint32_t i = 0; (index > 0 || depth >= 0) && i < kernel->parameter_count; i++)
        kernel->parameters[i].is_number = false;
}

/* A struct's padding holds chance bytes, and an empty one is nothing else. */
static void learn_name(gs_known_kernel *kernel)
{
    const char *name = NULL;
    gs_real.cuFuncGetName(&name, kernel->function);
    kernel->name_digest = gs_hash_text(0, name) | 1;
    char *demangled = name ? gs_demangle(name) : NULL;
    if (demangled)
        read_types(kernel, demangled);
    for (uint32_t i = 0; name && strncmp(name, "_Z", 2) != 0 && i < kernel->parameter_count; i++)
        kernel->parameters[i].is_number = kernel->parameters[i].size == sizeof(uint32_t) ||
                                          kernel->parameters[i].size == sizeof(uint64_t);
    free(demangled);
}

static uint64_t fold_argument(uint64_t digest, const gs_kernel_parameter *parameter,
                              const char *bytes)
{
    uint64_t word = 0;
    for (size_t at = 0; at + sizeof word <= parameter->size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        gs_visible_expose(word);
    }
    if (!parameter->is_number || parameter->size > sizeof word)
        return digest;
    memcpy(&word, bytes, parameter->size);
    return gs_hash_mix(digest,
                       word >= LOWEST_ADDRESS && word < HIGHEST_ADDRESS ? LOWEST_ADDRESS : word);
}

void gs_digests_add_launch(gs_known_kernel *kernel, const gs_launch_request *request)
{
    if (!kernel->name_digest)
        learn_name(kernel);
    uint64_t digest = gs_hash_bytes(kernel->name_digest, request->grid, sizeof request->grid);
    digest = gs_hash_bytes(digest, request->block, sizeof request->block);
    add(GS_DIGEST_LAUNCHES, gs_hash_mix(digest, request->shared));
    if (!kernel->has_layout)
        gs_visible_expose_all();
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const char *bytes = gs_launch_argument(request, &kernel->parameters[i], i);
        if (bytes)
            digest = fold_argument(digest, &kernel->parameters[i], bytes);
    }
    add(GS_DIGEST_ARGUMENTS, digest);
}

void gs_digests_add_rows(const gs_host_rows *rows)
{
    uint64_t digest = 0;
    for (size_t slice = 0; slice < rows->depth; slice++)
        for (size_t row = 0; row < rows->height; row++)
            digest = XXH3_64bits_withSeed(
                (void *)(rows->address + slice * rows->slice_pitch + row * rows->pitch),
                rows->width, digest);
    add(GS_DIGEST_DOWNLOADS, digest);
}

static void add_arrived(void *rows)
{
    gs_digests_add_rows(rows);
    free(rows);
}

void gs_digests_add_rows_later(const gs_host_rows *rows, CUstream stream)
{
    gs_host_rows *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = *rows;
    if (gs_real.cuLaunchHostFunc(stream, add_arrived, copy) != CUDA_SUCCESS)
        free(copy);
}
