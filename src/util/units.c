#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* printf rounds a tie to even, and most decimal ties are not exact in binary. This rounds them all
 * away from zero, as report/page/format.js does. */
static double past_tie(double value)
{
    return value * (1 + 1e-12);
}

/* Three significant digits in the largest unit that leaves at least 1. */
static gs_label scaled(double value, double step, const char *const *units)
{
    value = past_tie(value);
    while (units[1] && fabs(value) >= step - 0.5) {
        value /= step;
        units++;
    }
    gs_label label;
    if (fabs(value) >= 999.5)
        snprintf(label.text, sizeof label.text, "%.0f %s", value, *units);
    else
        snprintf(label.text, sizeof label.text, "%.3g %s", value, *units);
    return label;
}

gs_label gs_time_text(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled((double)ns, 1000, units);
}

gs_label gs_bytes_text(int64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", NULL};
    return bytes == 1 ? (gs_label){"1 byte"} : scaled((double)bytes, 1024, units);
}

gs_label gs_count_text(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    gs_label label;
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return label;
}

gs_label gs_rate_text(double count)
{
    if (count >= 100 || count == floor(count))
        return gs_count_text(llround(count));
    gs_label label = {"<0.01"};
    if (count >= 0.01)
        snprintf(label.text, sizeof label.text, "%.*f", count < 10 ? 2 : 1, past_tie(count));
    return label;
}

gs_label gs_percent_text(double share)
{
    if (share > 0 && share < 0.01)
        return (gs_label){"under 1%"};
    gs_label label;
    snprintf(label.text, sizeof label.text, "%.0f%%", past_tie(100 * share));
    return label;
}
