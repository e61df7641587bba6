#include "util/quantity.h"

#include <string.h>
#include <strings.h>

/* Far above any real value, and low enough that a few can be added in 64 bits. */
#define LARGEST 1e18L
#define KIB 1024.0L

typedef struct {
    const char *names; /* separated by '|'; an empty name is a bare number */
    long double factor;
} unit;

typedef struct {
    const char *noun, *examples;
    const unit *units; /* ends with a NULL name */
} dimension;

static const dimension time_dimension = {"a time", "250us, 5ms or 1.5s",
                                         (const unit[]){{"ns|nsec", 1},
                                                        {"us|usec|\u00b5s|\u03bcs", 1e3L},
                                                        {"ms|msec", 1e6L},
                                                        {"s|sec|secs|second|seconds", 1e9L},
                                                        {"m|min|mins|minute|minutes", 60e9L},
                                                        {"h|hour|hours", 3600e9L},
                                                        {0}}};
static const dimension size_dimension = {"a size", "500MB or 2GiB",
                                         (const unit[]){{"B|byte|bytes", 1},
                                                        {"kB", 1e3L},
                                                        {"MB", 1e6L},
                                                        {"GB", 1e9L},
                                                        {"TB", 1e12L},
                                                        {"K|KiB", KIB},
                                                        {"M|MiB", 0x1p20L},
                                                        {"G|GiB", 0x1p30L},
                                                        {"T|TiB", 0x1p40L},
                                                        {0}}};
static const dimension share_dimension = {"a share", "25% or 0.25",
                                          (const unit[]){{"", 1}, {"%", 0.01L}, {0}}};
static const dimension number_dimension = {"a number", "2 or 1.5", (const unit[]){{"", 1}, {0}}};

/* Word processors and spreadsheets put no-break spaces between a number and its unit. */
static const char *skip_blanks(const char *text)
{
    for (;;) {
        if (*text && strchr(" \t\r\n", *text))
            text++;
        else if (strncmp(text, "\u00a0", 2) == 0)
            text += 2;
        else if (strncmp(text, "\u202f", 3) == 0)
            text += 3;
        else
            return text;
    }
}

static bool is_one_of(const char *text, const char *names)
{
    for (;; names++) {
        size_t length = strcspn(names, "|");
        if (strncasecmp(text, names, length) == 0 && !*skip_blanks(text + length))
            return true;
        names += length;
        if (!*names)
            return false;
    }
}

static int read_digits(const char **text, long double *value)
{
    int count = 0;
    for (; **text >= '0' && **text <= '9'; (*text)++, count++)
        *value = *value * 10 + (**text - '0');
    return count;
}

/* Not strtod, which follows the traced program's locale and accepts "nan" and hexadecimal.
 * Returns what follows the number, or NULL. */
static const char *read_decimal(const char *text, long double *value)
{
    *value = 0;
    text += *text == '+';
    int digits = read_digits(&text, value), decimals = 0;
    if (*text == '.') {
        text++;
        decimals = read_digits(&text, value);
    }
    if (digits + decimals == 0 || digits + decimals > 40)
        return NULL;
    int exponent = -decimals;
    if (*text == 'e' || *text == 'E') {
        bool negative = text[1] == '-';
        long double power = 0;
        text += negative || text[1] == '+' ? 2 : 1;
        if (!read_digits(&text, &power) || power > 99)
            return NULL;
        exponent += negative ? -(int)power : (int)power;
    }
    for (; exponent > 0; exponent--)
        *value *= 10;
    for (; exponent < 0; exponent++)
        *value /= 10;
    return text;
}

static int parse(const dimension *kind, const char *what, const char *text, long double *value,
                 gs_error *error)
{
    const char *start = skip_blanks(text), *rest = read_decimal(start, value);
    if (*start == '-')
        return gs_fail(error, GS_BAD_CALL, "%s: '%.60s' is negative. Write %s such as %s.", what,
                       text, kind->noun, kind->examples);
    if (rest && *rest == ',')
        return gs_fail(error, GS_BAD_CALL,
                       "%s: the comma in '%.60s' could mark decimals or thousands. Use a point for "
                       "decimals and nothing for thousands.",
                       what, text);
    for (const unit *each = kind->units; rest && each->names; each++) {
        if (!is_one_of(skip_blanks(rest), each->names))
            continue;
        *value *= each->factor;
        return *value <= LARGEST
                   ? 0
                   : gs_fail(error, GS_BAD_CALL, "%s: '%.60s' is too large.", what, text);
    }
    if (!rest || *skip_blanks(rest))
        return gs_fail(error, GS_BAD_CALL, "%s: '%.60s' is not %s. Write one such as %s.", what,
                       text, kind->noun, kind->examples);
    if (*value == 0)
        return 0;
    return gs_fail(error, GS_BAD_CALL,
                   "%s: '%.60s' has no unit, and a guess could be wrong by a factor of 1,000. "
                   "Write %s such as %s.",
                   what, text, kind->noun, kind->examples);
}

static int parse_rounded(const dimension *kind, const char *what, const char *text,
                         int64_t *rounded, gs_error *error)
{
    long double value;
    if (parse(kind, what, text, &value, error) < 0)
        return -1;
    *rounded = (int64_t)(value + 0.5L);
    return 0;
}

int gs_time_parse(const char *what, const char *text, int64_t *ns, gs_error *error)
{
    return parse_rounded(&time_dimension, what, text, ns, error);
}

int gs_size_parse(const char *what, const char *text, int64_t *bytes, gs_error *error)
{
    return parse_rounded(&size_dimension, what, text, bytes, error);
}

int gs_share_parse(const char *what, const char *text, double *share, gs_error *error)
{
    long double value;
    if (parse(&share_dimension, what, text, &value, error) < 0)
        return -1;
    if (value > 1 && !strchr(text, '%'))
        return gs_fail(error, GS_BAD_CALL,
                       "%s: '%.60s' is more than the whole. For per cent, write %.60s%%.", what,
                       text, text);
    *share = (double)value;
    return 0;
}

int gs_number_parse(const char *what, const char *text, double *number, gs_error *error)
{
    long double value;
    if (parse(&number_dimension, what, text, &value, error) < 0)
        return -1;
    *number = (double)value;
    return 0;
}

int gs_count_parse(const char *what, const char *text, int64_t *count, gs_error *error)
{
    double number;
    if (gs_number_parse(what, text, &number, error) < 0)
        return -1;
    *count = (int64_t)number;
    if ((double)*count != number)
        return gs_fail(error, GS_BAD_CALL, "%s: '%.60s' is not a whole number.", what, text);
    return 0;
}

int gs_switch_parse(const char *what, const char *text, bool *on, gs_error *error)
{
    *on = is_one_of(skip_blanks(text), "true|yes|on|1");
    if (*on || is_one_of(skip_blanks(text), "false|no|off|0"))
        return 0;
    return gs_fail(error, GS_BAD_CALL, "%s: '%.60s' is neither true nor false.", what, text);
}
