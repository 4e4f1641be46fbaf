#include "jail/linux/notified_call.h"

#include "base/fd.h"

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

uint64_t thread_status_number(const struct buffer *status, const char *label, int base)
{
    struct span line;
    for (struct span rest = buffer_span(status); span_next_word(&rest, "\n", &line);) {
        if (!span_starts_nocase(line, label))
            continue;
        char number[24] = "";
        for (struct span word; span_next_word(&line, "\t", &word);)
            text_format(number, sizeof number, "%.*s", (int)word.length, word.data);
        return strtoull(number, NULL, base);
    }
    return 0;
}
