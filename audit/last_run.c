#include "audit/last_run.h"

#include "audit/logfile.h"
#include "audit/record.h"
#include "base/fd.h"
#include "base/file_broker.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_WINDOW = 8 * 1024, /* usually enough, and every launch comes here */
    USUAL_WINDOW = 64 * 1024,
    LARGEST_WINDOW = 1 << 20, /* only for a long line, since the heap does not shrink again */
};

/* The start of a run ends the search. Where that is gone, its `continue` is the next best. */
static bool consider(struct span line, struct last_run *last)
{
    struct record record;
    if (!memmem(line.data, line.length, "\"kind\":\"run\"", strlen("\"kind\":\"run\"")) ||
        !record_salvage(line, &record) || record.of[FIELD_WITHIN].length)
        return false;
    uint64_t number = record_number(&record, FIELD_NUMBER);
    bool is_start = record_is(&record, FIELD_OP, "start");
    if (is_start || number > last->number) {
        record_text(&record, FIELD_RUN, last->id, sizeof last->id);
        last->time_ms = record.time_ms;
    }
    last->number = LARGER(last->number, number);
    uint64_t latest = record_number(&record, FIELD_LATEST);
    last->latest = LARGER(last->latest, LARGER(latest, number));
    return is_start ? number || !last->number : latest && last->needs_no_start;
}

/* Returns how many bytes at the front are left, as part of a line that starts earlier. */
static size_t search_window(struct span window, bool is_at_top, struct last_run *last, bool *found)
{
    for (size_t end = window.length, start = end; !*found; end = --start) {
        while (start && window.data[start - 1] != '\n')
            start--;
        if (start || is_at_top)
            *found = consider((struct span){window.data + start, end - start}, last);
        if (!start)
            return is_at_top ? 0 : end;
    }
    return 0;
}

bool last_run_search(int fd, struct last_run *last)
{
    struct stat status;
    bool found = false;
    size_t size = FIRST_WINDOW;
    for (off_t end = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
         end && !found;) {
        size_t length = (size_t)SMALLER(end, (off_t)size);
        char *window = malloc(length);
        bool is_read = window && pread(fd, window, length, end - (off_t)length) == (ssize_t)length;
        size_t left = is_read ? search_window((struct span){window, length}, end == (off_t)length,
                                              last, &found)
                              : 0;
        free(window);
        end -= (off_t)(left == LARGEST_WINDOW ? length : length - left);
        size = LARGER(4 * left, USUAL_WINDOW);
        size = SMALLER(size, LARGEST_WINDOW);
    }
    return found;
}

void last_run_find_latest(const char *path, struct last_run *last)
{
    char name[PATH_MAX];
    *last = (struct last_run){.needs_no_start = true};
    for (unsigned age = 0; age <= LOGFILE_MOST_KEPT && logfile_name(name, path, age); age++) {
        AUTO_CLOSE int fd = file_broker_open(name, O_NONBLOCK);
        if (fd < 0 && age)
            return;
        last->is_rotated |= age && !last->id[0];
        if (fd >= 0 && last_run_search(fd, last))
            return;
    }
}
