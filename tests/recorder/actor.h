// What the steps of actor.cc share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

#include <cuda.h>
#include <dlfcn.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(call) require((call) == 0, #call)

using Steps = std::map<std::string, std::function<void(long)>>;

Steps cuda_steps();
Steps fact_steps();
Steps gap_steps();
Steps nvtx_steps();
Steps process_steps();
Steps signal_steps();
Steps stack_steps();

extern char **rest; // the steps that are still to come

// Made by the step `init`.
extern CUcontext context;
extern CUstream stream;
extern CUfunction spin, poke;
extern CUdeviceptr memory;

void require(bool holds, const char *what);
void *forbidden_page();
void sleep_ms(long ms);
void launch(CUfunction kernel, long argument);

template <class Function> Function *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    require(handle && dlsym(handle, name), name);
    return reinterpret_cast<Function *>(dlsym(handle, name));
}

#define DRIVER(name) find<decltype(name)>("libcuda.so.1", #name)

#if CUDA_VERSION >= 12030
inline void add_node(CUgraph graph, CUgraphNodeParams *parameters)
{
    CUgraphNode added;
    using Add =
        CUresult(CUgraphNode *, CUgraph, const void *, const void *, size_t, CUgraphNodeParams *);
    CHECK(find<Add>("libcuda.so.1", "cuGraphAddNode_v2")(&added, graph, nullptr, nullptr, 0,
                                                         parameters));
}
#endif
