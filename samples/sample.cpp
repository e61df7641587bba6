#include "sample.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <sstream>
#include <string>
#include <vector>

bool fixed;
Issued issued;

namespace
{
constexpr int64_t SECOND = 1000000000;

struct Option {
    std::string value;
    bool used;
};

std::map<std::string, Option> options;
std::vector<int64_t> times;
uint64_t checksum;

[[noreturn]] void refuse(const std::string &reason)
{
    fprintf(stderr, "%s\nusage: SAMPLE slow|fixed [key=value...]\n", reason.c_str());
    exit(2);
}

const char *take(const char *key)
{
    auto found = options.find(key);
    if (found == options.end())
        return nullptr;
    found->second.used = true;
    return found->second.value.c_str();
}

void parse(int argc, char **argv)
{
    std::string form = argc > 1 ? argv[1] : "";
    if (form != "slow" && form != "fixed")
        refuse("name the form to run");
    fixed = form == "fixed";
    for (int i = 2; i < argc; i++) {
        const char *equals = strchr(argv[i], '=');
        if (!equals)
            refuse(std::string(argv[i]) + " is not of the form key=value");
        options[std::string(argv[i], equals - argv[i])] = {equals + 1, false};
    }
}
} // namespace

int option(const char *key, int fallback)
{
    const char *text = take(key);
    if (!text)
        return fallback;
    char *end = nullptr;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT_MAX)
        refuse(std::string(key) + " takes a whole number");
    return (int)value;
}

int choice(const char *key, const char *choices)
{
    const char *text = take(key);
    std::istringstream list(choices);
    std::string name;
    for (int position = 0; std::getline(list, name, '|'); position++)
        if (!text || name == text)
            return position;
    refuse(std::string(key) + " takes one of " + choices);
}

int64_t now_ns()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

void host_work(int microseconds)
{
    int64_t end = now_ns() + microseconds * INT64_C(1000);
    while (now_ns() < end) {
    }
}

void sleep_until(int64_t time_ns)
{
    timespec time = {time_ns / SECOND, time_ns % SECOND};
    while (now_ns() < time_ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr);
}

int64_t median(int64_t *values, int count)
{
    std::sort(values, values + count);
    return count ? values[count / 2] : 0;
}

void report_time(int64_t ns)
{
    times.push_back(ns);
}

void report_result(const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)bytes + at, std::min(sizeof word, size - at));
        checksum = (checksum ^ word) * 0x100000001b3;
    }
}

void report_figure(const char *key, int64_t value)
{
    printf("%s: %lld\n", key, (long long)value);
}

void fail(const char *file, int line, const char *call, int status)
{
    fprintf(stderr, "%s:%d: %s failed with error %d\n", file, line, call, status);
    exit(1);
}

int main(int argc, char **argv)
{
    parse(argc, argv);
    for (int left = option("repeat", 1); left > 0; left--) {
        checksum = 0;
        run();
    }
    for (const auto &[key, given] : options)
        if (!given.used)
            refuse("this sample has no option " + key);

    report_figure("time_ns", median(times.data(), (int)times.size()));
    printf("checksum: %016llx\n", (unsigned long long)checksum);
    if (!issued.unknown) {
        report_figure("kernels", issued.kernels);
        report_figure("copies", issued.copies);
        report_figure("memsets", issued.memsets);
        report_figure("graphs", issued.graphs);
    }
    return 0;
}
