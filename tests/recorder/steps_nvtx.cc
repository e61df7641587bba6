// The actor's steps that use NVTX.
#include "actor.h"

#include <cstddef>
#include <thread>
#include <vector>

#include <nvtx3/nvToolsExt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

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

#ifdef NVTX3EXT_CBID_nvtxRangePopPayload
uint64_t register_schema(nvtxDomainHandle_t domain, const char *name,
                         std::vector<nvtxPayloadSchemaEntry_t> entries, uint64_t id = 0)
{
    // The fields that are set: the name, type, entries, their number, and perhaps the id.
    nvtxPayloadSchemaAttr_t schema = {id ? 0x136U : 0x36U, name, NVTX_PAYLOAD_SCHEMA_TYPE_STATIC};
    schema.entries = entries.data();
    schema.numEntries = entries.size();
    schema.schemaId = id;
    return nvtxPayloadSchemaRegister(domain, &schema);
}

template <class Data> nvtxPayloadData_t payload_of(uint64_t schema, const Data &data)
{
    return {schema, sizeof data, &data};
}

void use_payloads()
{
    const uint64_t message = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;
    const uint64_t text = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, fixed_id = (1 << 24) + 7;
    const nvtxPayloadSchemaEntry_t number = {0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "rank"};
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    register_schema(domain, "sizes", {number}, fixed_id);
    uint64_t embedded = register_schema(domain, "", {number, {message, text, "", "", 8}});
    uint64_t pointed = register_schema(domain, "unreadable",
                                       {number, {message | NVTX_PAYLOAD_ENTRY_FLAG_POINTER, text}});
    uint64_t registered = register_schema(
        domain, "",
        {{message, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE, "", "", 0, 8}});
    struct {
        int rank;
        char name[8], after[4];
    } inside = {0, {'e', 'm', 'b', 'e', 'd', 'd', 'e', 'd'}, "!"};
    struct {
        int rank;
        const void *name;
    } outside = {0, "pointed"}, wild = {0, forbidden_page()},
      handle = {0, nvtxDomainRegisterStringA(domain, "renamed")};
    const nvtxPayloadData_t plain = payload_of(fixed_id, inside.rank),
                            named[] = {payload_of(embedded, inside), payload_of(pointed, outside),
                                       payload_of(registered, handle), payload_of(pointed, wild)};

    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "as NCCL does";
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePopPayload(domain, &plain, 1);
    nvtxRangePushPayload(domain, &named[0], 1);
    nvtxDomainRangePop(domain);
    nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &named[1], 1), nullptr, 0);
    nvtxRangePushPayload(domain, &plain, 1);
    nvtxRangePopPayload(domain, &named[2], 1);
    nvtxMarkPayload(domain, &plain, 1);
    nvtxMarkPayload(domain, &named[3], 1);
    require(nvtxRangePopPayload(domain, &plain, 1) < 0, "a pop too many");
}
#else
void use_payloads()
{
    puts("no payloads");
}
#endif

} // namespace

Steps nvtx_steps()
{
    return {
        {"push", [](long) { nvtxRangePushA("outer"); }},
        {"pop", [](long) { nvtxRangePop(); }},
        {"pop-nothing", [](long) { require(nvtxRangePop() < 0, "a pop too many"); }},
        {"payloads", [](long) { use_payloads(); }},
        {"crash-in-recorder",
         [](long) { nvtxMarkEx(static_cast<nvtxEventAttributes_t *>(forbidden_page())); }},
        {"ranges", [](long) { use_every_kind_of_range(); }},
    };
}
