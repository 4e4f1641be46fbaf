/* Times as text. By arithmetic, since the C library's calls take longer than parsing a record. */
#include "audit/record.h"

#include <string.h>

/* Takes one of `separators`, if there are any, and then so many digits. */
static bool take_part(struct span *text, const char *separators, size_t digits, unsigned most,
                      int64_t *value)
{
    size_t skipped = *separators != '\0';
    if (text->length < skipped + digits ||
        (skipped && (!text->data[0] || !strchr(separators, text->data[0]))))
        return false;
    unsigned number = 0;
    for (size_t i = skipped; i < skipped + digits; i++) {
        if (text->data[i] < '0' || text->data[i] > '9')
            return false;
        number = 10 * number + (unsigned)(text->data[i] - '0');
    }
    if (number > most)
        return false;
    *value = number;
    *text = (struct span){text->data + skipped + digits, text->length - skipped - digits};
    return true;
}

/* Counts years from March, which puts the leap day last. */
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    enum {
        DAYS_BEFORE_1970 = 719469
    };
    year -= month <= 2;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
           day - DAYS_BEFORE_1970;
}

static int64_t take_milliseconds(struct span *text)
{
    int64_t sum = 0;
    int64_t digit;
    for (int64_t worth = 100; take_part(text, worth == 100 ? "." : "", 1, 9, &digit); worth /= 10)
        sum += worth * digit;
    return sum;
}

static bool read_zone(struct span text, int64_t *minutes_ahead)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    bool is_behind = text.length && text.data[0] == '-';
    bool is_valid = !text.length || (text.length == 1 && (text.data[0] | ' ') == 'z') ||
                    (take_part(&text, "+-", 2, 23, &hours) &&
                     take_part(&text, ":", 2, 59, &minutes) && !text.length);
    *minutes_ahead = (60 * hours + minutes) * (is_behind ? -1 : 1);
    return is_valid;
}

static bool is_date(int64_t year, int64_t month, int64_t day)
{
    return month && day &&
           (day <= 28 || days_since_1970(year, month, day) < days_since_1970(year, month + 1, 1));
}

bool time_parse(struct span text, int64_t *time_ms)
{
    int64_t year;
    int64_t month;
    int64_t day;
    int64_t clock[3] = {0};
    int64_t ahead;
    if (!take_part(&text, "", 4, 9999, &year) || !take_part(&text, "-", 2, 12, &month) ||
        !take_part(&text, "-", 2, 31, &day) || !is_date(year, month, day) ||
        (text.length &&
         !(take_part(&text, "Tt ", 2, 23, &clock[0]) && take_part(&text, ":", 2, 59, &clock[1]))))
        return false;
    int64_t milliseconds = take_part(&text, ":", 2, 60, &clock[2]) ? take_milliseconds(&text) : 0;
    if (!read_zone(text, &ahead))
        return false;
    int64_t minutes = (days_since_1970(year, month, day) * 24 + clock[0]) * 60 + clock[1] - ahead;
    *time_ms = (minutes * 60 + clock[2]) * 1000 + milliseconds;
    return true;
}

char *time_format(int64_t time_ms, char out[TIME_TEXT_SIZE])
{
    struct tm utc;
    out[0] = '\0';
    if (gmtime_r(&(time_t){(time_t)(time_ms / 1000)}, &utc))
        strftime(out, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return out;
}
