// The actor's steps that use NVTX.
#include "actor.h"

#include <thread>

#include <nvtx3/nvToolsExt.h>

namespace
{

void use_every_kind_of_range()
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxRangePushW(L"wide \u00e9\u4e16");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangeId_t id = nvtxRangeStartA("started");
    nvtxRangePop();
    nvtxMarkA("mark");
    nvtxDomainRangePop(domain);
    std::thread([id] { nvtxRangeEnd(id); }).join();
    nvtxRangeEnd(id);
}

} // namespace

Steps nvtx_steps()
{
    return {
        {"push", [](long) { nvtxRangePushA("outer"); }},
        {"pop", [](long) { nvtxRangePop(); }},
        {"ranges", [](long) { use_every_kind_of_range(); }},
    };
}
