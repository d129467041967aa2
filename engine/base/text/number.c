#include "engine/base/text/number.h"

#include <stdlib.h>
#include <time.h>

#include "engine/base/utf8.h"

#define SECONDS_A_DAY 86400

static bool starts_with_digit(struct slice text)
{
    return text.len > 0 && text.data[0] >= '0' && text.data[0] <= '9';
}

static unsigned take_digit(struct slice *text)
{
    const unsigned digit = (unsigned)(text->data[0] - '0');
    *text = slice_tail(*text, 1);
    return digit;
}

/* Consumes the first byte of the text if it is one of `choices`. */
static bool take_one_of(struct slice *text, const char *choices)
{
    for (; text->len > 0 && *choices; choices++) {
        if (text->data[0] == (uint8_t)*choices) {
            *text = slice_tail(*text, 1);
            return true;
        }
    }
    return false;
}

static bool take_digits(struct slice *text, uint64_t *number)
{
    if (!starts_with_digit(*text))
        return false;
    uint64_t sum = 0;
    while (starts_with_digit(*text))
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, take_digit(text), &sum))
            return false;
    *number = sum;
    return true;
}

bool parse_int64(struct slice text, int64_t *number)
{
    const bool negative = text.len > 0 && text.data[0] == '-';
    uint64_t magnitude;
    take_one_of(&text, "+-");
    if (!take_digits(&text, &magnitude) || text.len > 0 || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *number = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

/* ---- Sizes and durations ---- */

/* The number is `digits` / `divisor`. */
struct quantity {
    uint64_t digits;
    uint64_t divisor;
};

/* Consumes a number such as 12 or 1.5, and leaves the unit after it in `text`. */
static bool take_quantity(struct slice *text, struct quantity *quantity)
{
    quantity->divisor = 1;
    if (!take_digits(text, &quantity->digits))
        return false;
    if (!take_one_of(text, "."))
        return true;
    while (starts_with_digit(*text))
        if (__builtin_mul_overflow(quantity->divisor, 10, &quantity->divisor) ||
            __builtin_mul_overflow(quantity->digits, 10, &quantity->digits) ||
            __builtin_add_overflow(quantity->digits, take_digit(text), &quantity->digits))
            return false;
    return quantity->divisor > 1;
}

/* Multiplies the quantity by its unit. It rounds up, because zero often means "no limit". */
static bool scale_quantity(struct quantity quantity, uint64_t unit, uint64_t *result)
{
    uint64_t product;
    if (__builtin_mul_overflow(quantity.digits, unit, &product))
        return false;
    *result = product / quantity.divisor + (product % quantity.divisor != 0);
    return true;
}

bool parse_size(struct slice text, uint64_t *bytes)
{
    static const char *const prefixes[] = {"kK", "mM", "gG", "tT"};
    struct quantity quantity;
    if (!take_quantity(&text, &quantity))
        return false;
    uint64_t unit = 1;
    for (size_t i = 0; i < COUNT_OF(prefixes) && unit == 1; i++)
        if (take_one_of(&text, prefixes[i]))
            unit = (uint64_t)KIB << (10 * i);
    if (unit > 1 && text.len == 2)
        take_one_of(&text, "iI");
    take_one_of(&text, "bB");
    return text.len == 0 && scale_quantity(quantity, unit, bytes);
}

bool parse_duration(struct slice text, int64_t bare_unit_ms, int64_t *ms)
{
    const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"", bare_unit_ms}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    struct quantity quantity;
    if (!take_quantity(&text, &quantity))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        uint64_t total;
        if (slice_is(text, units[i].name) && scale_quantity(quantity, (uint64_t)units[i].ms, &total) &&
            total <= INT64_MAX) {
            *ms = (int64_t)total;
            return true;
        }
    }
    return false;
}

bool parse_ttl(struct slice text, int64_t bare_unit_ms, int64_t *ms)
{
    *ms = 0;
    return keyword_is(text, "forever") || (parse_duration(text, bare_unit_ms, ms) && *ms > 0);
}

/* ---- Times ---- */

static int64_t zone_offset_at(int64_t utc_seconds)
{
    const time_t time = utc_seconds;
    struct tm local;
    return localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

/* Converts a local time to UTC. For the hour that is repeated when the clocks go back, it gives the first
 * occurrence. mktime's choice would depend on its earlier calls. */
static int64_t local_to_utc(int64_t local_seconds)
{
    const int64_t before = zone_offset_at(local_seconds - SECONDS_A_DAY);
    if (zone_offset_at(local_seconds - before) == before)
        return local_seconds - before;
    const int64_t after = zone_offset_at(local_seconds + SECONDS_A_DAY);
    return local_seconds - (zone_offset_at(local_seconds - after) == after ? after : before);
}

/* Consumes a number of exactly `width` digits. Returns false if it is missing or exceeds `most`. */
static bool take_field(struct slice *text, int width, int most, int *field)
{
    *field = 0;
    for (int i = 0; i < width; i++) {
        if (!starts_with_digit(*text))
            return false;
        *field = *field * 10 + (int)take_digit(text);
    }
    return *field <= most;
}

static bool take_date(struct slice *text, int64_t *seconds)
{
    int year;
    int month;
    int day = 1;
    if (!take_field(text, 4, 9999, &year) || !take_one_of(text, "-") || !take_field(text, 2, 12, &month))
        return false;
    if (text->len > 0 && !(take_one_of(text, "-") && take_field(text, 2, 31, &day)))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&date);
    return date.tm_mon == month - 1; /* timegm moves a day that does not exist into another month. */
}

static bool take_time_of_day(struct slice *text, int64_t *ms)
{
    int hour;
    int minute = 0;
    int second = 0;
    if (!take_field(text, 2, 23, &hour) || (take_one_of(text, ":") && !take_field(text, 2, 59, &minute)))
        return false;
    const bool has_second = take_one_of(text, ":");
    if (has_second && !take_field(text, 2, 59, &second))
        return false;
    *ms = (int64_t)(hour * 3600 + minute * 60 + second) * 1000;
    if (!has_second || !take_one_of(text, ".,"))
        return true;
    if (!starts_with_digit(*text))
        return false;
    for (int64_t weight = 100; starts_with_digit(*text); weight /= 10)
        *ms += weight * take_digit(text);
    return true;
}

static bool parse_zone(struct slice text, int *offset_seconds)
{
    int hours = 0;
    int minutes = 0;
    const int sign = text.data[0] == '-' ? -1 : 1;
    if (!take_one_of(&text, "Zz")) {
        if (!take_one_of(&text, "+-") || !take_field(&text, 2, 23, &hours))
            return false;
        if ((take_one_of(&text, ":") || text.len > 0) && !take_field(&text, 2, 59, &minutes))
            return false;
    }
    *offset_seconds = sign * (hours * 3600 + minutes * 60);
    return text.len == 0;
}

bool parse_timestamp(struct slice text, int64_t *ms)
{
    if (parse_int64(text, ms))
        return true;
    int64_t seconds;
    int64_t ms_of_day = 0;
    if (!take_date(&text, &seconds) || (take_one_of(&text, "Tt ") && !take_time_of_day(&text, &ms_of_day)))
        return false;
    seconds += ms_of_day / 1000;
    int offset = 0;
    if (text.len > 0 && !parse_zone(text, &offset))
        return false;
    *ms = (text.len > 0 ? seconds - offset : local_to_utc(seconds)) * 1000 + ms_of_day % 1000;
    return true;
}

/* Writes the number as exactly `width` digits, with leading zeros, and returns the address past them. */
static uint8_t *write_digits(uint8_t *to, size_t width, uint64_t number)
{
    for (size_t i = width; i-- > 0; number /= 10)
        to[i] = (uint8_t)('0' + number % 10);
    return to + width;
}

int64_t decode_big_endian(struct slice bytes)
{
    uint64_t bits = bytes.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        bits = bits << 8 | bytes.data[i];
    return (int64_t)bits;
}

void format_int64(struct buffer *out, int64_t number)
{
    const uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t width = 1;
    for (uint64_t power = 10; power <= magnitude; power *= 10)
        width++;
    if (number < 0)
        buffer_add_byte(out, '-');
    uint8_t *space = buffer_push(out, width);
    if (space)
        write_digits(space, width, magnitude);
}

static uint8_t *write_field(uint8_t *to, uint8_t separator, size_t width, int64_t field)
{
    *to = separator;
    return write_digits(to + 1, width, (uint64_t)field);
}

void format_timestamp(struct buffer *out, int64_t ms)
{
    const time_t seconds = ms / 1000;
    struct tm local;
    if (ms < 0 || !localtime_r(&seconds, &local) || local.tm_year > 9999 - 1900) {
        format_int64(out, ms);
        return;
    }
    uint8_t text[sizeof "2024-05-01T10:20:30.123+02:00"];
    uint8_t *end = write_digits(text, 4, (uint64_t)local.tm_year + 1900);
    end = write_field(end, '-', 2, local.tm_mon + 1);
    end = write_field(end, '-', 2, local.tm_mday);
    end = write_field(end, 'T', 2, local.tm_hour);
    end = write_field(end, ':', 2, local.tm_min);
    if (local.tm_sec != 0 || ms % 1000 != 0)
        end = write_field(end, ':', 2, local.tm_sec);
    if (ms % 1000 != 0)
        end = write_field(end, '.', 3, ms % 1000);
    /* When the clocks go back, an hour repeats. Add the zone in its second occurrence, to be unambiguous. */
    if (local_to_utc(seconds + local.tm_gmtoff) != seconds) {
        end = write_field(end, local.tm_gmtoff < 0 ? '-' : '+', 2, labs(local.tm_gmtoff) / 3600);
        end = write_field(end, ':', 2, labs(local.tm_gmtoff) / 60 % 60);
    }
    buffer_add(out, slice_at(text, (size_t)(end - text)));
}
