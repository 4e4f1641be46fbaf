#include "jail/linux/notify/change_authors.h"

#include "jail/linux/notified_call.h"

enum {
    KEPT_MS = 100 /* far less than it takes for an id to come round again */
};

static struct event_origin origin_of(const struct violations *violations, unsigned pid)
{
    struct event event = {.pid = pid};
    violations->find_origin(&event);
    struct event_origin origin = {.call = (unsigned)event.call};
    text_format(origin.run, sizeof origin.run, "%s", event.run ? event.run : "");
    text_format(origin.within, sizeof origin.within, "%s", event.within ? event.within : "");
    return origin;
}

static struct change_author *read_author(const struct violations *violations, pid_t thread)
{
    char exe[PATH_MAX];
    AUTO_BUFFER struct buffer status = {0};
    unsigned pid = thread_status_read(thread, &status)
                       ? (unsigned)thread_status_id_in_jail(&status, "NStgid:")
                       : 0;
    struct change_command command = {origin_of(violations, pid),
                                     (unsigned)thread_status_id_in_jail(&status, "NSsid:")};
    thread_read_program(thread, exe);
    return change_author_new(pid, command, exe);
}

struct change_author *change_authors_find(struct change_authors *authors,
                                          const struct violations *violations, unsigned thread,
                                          int64_t now_ms)
{
    struct kept_author *kept = authors->kept;
    while (kept < authors->kept + KEPT_AUTHORS && kept->thread != thread)
        kept++;
    if (kept == authors->kept + KEPT_AUTHORS)
        kept = &authors->kept[authors->next++ % KEPT_AUTHORS];
    if (kept->thread != thread || !kept->author || now_ms - kept->read_ms > KEPT_MS) {
        change_author_release(kept->author);
        *kept = (struct kept_author){thread, now_ms, read_author(violations, (pid_t)thread)};
    }
    return change_author_retain(kept->author);
}

void change_authors_clear(struct change_authors *authors)
{
    for (size_t i = 0; i < KEPT_AUTHORS; i++)
        change_author_release(authors->kept[i].author);
    *authors = (struct change_authors){0};
}
