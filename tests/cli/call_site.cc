// Prints, for each marked call, its name, its line and its return address as the file numbers it.
#include <cstdio>
#include <dlfcn.h>
#include <link.h>

__attribute__((noinline)) static void mark(const char *name, int line)
{
    void *address = __builtin_return_address(0);
    Dl_info info;
    link_map *module;
    dladdr1(address, &info, reinterpret_cast<void **>(&module), RTLD_DL_LINKMAP);
    std::printf("%s %d %lu\n", name, line,
                reinterpret_cast<unsigned long>(address) - module->l_addr);
}

namespace image
{
__attribute__((always_inline)) static inline void blur(int caller_line)
{
    mark("inlined", __LINE__);
    std::printf("inliner %d 0\n", caller_line);
}

__attribute__((noinline)) void smooth(int passes)
{
    blur(__LINE__);
    auto pass = [&]() __attribute__((noinline))
    {
        mark("lambda", __LINE__);
        passes--;
    };
    while (passes > 0)
        pass();
}
} // namespace image

int main(int argc, char **)
{
    image::smooth(argc);
    mark("plain", __LINE__);
    return 0;
}
