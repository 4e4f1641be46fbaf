#include "jail/linux/notified_call.h"

#include "base/fd.h"
#include "jail/linux/lineage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

/* Without an answer, the caller would wait for ever. */
static void respond(int listener, struct seccomp_notif_resp response)
{
    while (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0 &&
           (errno == EINTR || errno == ENOMEM))
        continue;
}

void notified_call_answer(int listener, uint64_t id, long result)
{
    respond(listener, (struct seccomp_notif_resp){
                          .id = id, .val = LARGER(result, 0), .error = (int)SMALLER(result, 0)});
}

void notified_call_continue(int listener, uint64_t id)
{
    respond(listener,
            (struct seccomp_notif_resp){.id = id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

bool thread_status_read(pid_t thread, struct buffer *status)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%d/status", thread);
    return file_read(AT_FDCWD, path, status);
}

/* The number at `position` after the label, from 1, or the last if there are fewer. */
static uint64_t read_number(const struct buffer *status, const char *label, size_t position,
                            int base)
{
    struct span line;
    for (struct span rest = buffer_span(status); span_next_word(&rest, "\n", &line);) {
        if (!span_starts_nocase(line, label))
            continue;
        char number[24] = "";
        struct span word;
        for (size_t at = 0; at <= position && span_next_word(&line, "\t", &word); at++)
            text_format(number, sizeof number, "%.*s", (int)word.length, word.data);
        return strtoull(number, NULL, base);
    }
    return 0;
}

uint64_t thread_status_number(const struct buffer *status, const char *label, int base)
{
    return read_number(status, label, SIZE_MAX, base);
}

pid_t thread_status_id_in_jail(const struct buffer *status, const char *label)
{
    return (pid_t)read_number(status, label, 2, 10);
}

void thread_read_program(pid_t thread, char *exe)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%d/exe", thread);
    ssize_t length = readlink(path, exe, PATH_MAX - 1);
    exe[LARGER(length, 0)] = '\0';
}

/* Init is no program of the run. */
static unsigned ancestor_in_jail(unsigned on_host)
{
    AUTO_BUFFER struct buffer status = {0};
    pid_t id = on_host && thread_status_read((pid_t)on_host, &status)
                   ? thread_status_id_in_jail(&status, "NStgid:")
                   : 0;
    return id > 1 ? (unsigned)id : 0;
}

static struct thread_family family_of(const struct buffer *status, bool always_needs_ancestor)
{
    unsigned on_host = (unsigned)thread_status_number(status, "Tgid:", 10);
    struct lineage lineage = lineage_read(AT_FDCWD, on_host, always_needs_ancestor);
    return (struct thread_family){(unsigned)thread_status_id_in_jail(status, "NStgid:"),
                                  ancestor_in_jail(lineage.ancestor), on_host,
                                  lineage.has_own_program};
}

struct thread_family thread_family_read(pid_t thread)
{
    AUTO_BUFFER struct buffer status = {0};
    return thread_status_read(thread, &status) ? family_of(&status, true)
                                               : (struct thread_family){0};
}

pid_t thread_status_id_below_jail(const struct buffer *status, const char *label, unsigned depth)
{
    return (pid_t)read_number(status, label, 2 + depth, 10);
}

void thread_identify(pid_t thread, struct process *who, mode_t *mask)
{
    AUTO_BUFFER struct buffer status = {0};
    bool is_read = thread_status_read(thread, &status);
    struct thread_family family = is_read ? family_of(&status, false) : (struct thread_family){0};
    who->pid = family.pid;
    who->ppid = family.ppid;
    *mask = is_read ? (mode_t)thread_status_number(&status, "Umask:", 8) : 077;
    thread_read_program(thread, who->exe);
}
