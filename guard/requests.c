#include "guard/requests.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/file_broker.h"
#include "base/thread.h"
#include "ca/bundle.h"
#include "conf/rule.h"
#include "files/sweep/absent_names.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_BYTES_SEARCHED = 16 << 20
};

static bool is_log(const struct guard_plan *plan, const char *path, unsigned most_age)
{
    char name[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(plan->logs); i++)
        for (unsigned age = 0; plan->logs[i][0] && age <= most_age; age++)
            if (logfile_name(name, plan->logs[i], age) && !strcmp(name, path))
                return true;
    return false;
}

/* The formats 3 and 4 of a credential cache, which every current Kerberos writes. */
static bool holds_kerberos_tickets(struct span content)
{
    return span_starts_nocase(content, "\5\3") || span_starts_nocase(content, "\5\4");
}

/* A folder of caches names the current one in its file `primary`. */
static int open_primary_cache(int folder)
{
    AUTO_BUFFER struct buffer content = {.limit = NAME_MAX};
    char name[NAME_MAX + 1] = "tkt";
    if (file_read(folder, "primary", &content)) {
        struct span text = span_trim(buffer_span(&content));
        text_format(name, sizeof name, "%.*s", (int)text.length, text.data);
    }
    return openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

static int copy_into_memory(struct span part)
{
    AUTO_CLOSE int copy = system_memory_file("copy");
    return copy >= 0 && fd_write_all(copy, part.data, part.length) && lseek(copy, 0, SEEK_SET) == 0
               ? fd_take(&copy)
               : -1;
}

/* Any path may be named as one of CAs or of tickets. Nothing else of it leaves this process. */
static int copy_permitted_part(const char *path, int fd)
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_BYTES_SEARCHED};
    AUTO_BUNDLE struct bundle certificates = {0};
    struct stat status;
    AUTO_CLOSE int primary = open_primary_cache(fd);
    fd = primary >= 0 ? primary : fd;
    if (fstat(fd, &status) < 0)
        return -1;
    bool is_ca_folder = S_ISDIR(status.st_mode) && bundle_add_folder(&certificates, path);
    errno = EACCES;
    if (!is_ca_folder && (!S_ISREG(status.st_mode) || !fd_read_all(fd, &content)))
        return -1;
    if (holds_kerberos_tickets(buffer_span(&content)))
        return copy_into_memory(buffer_span(&content));
    bundle_add_content(&certificates, buffer_span(&content));
    errno = ENOMEM;
    return certificates.text.failed ? -1 : copy_into_memory(buffer_span(&certificates.text));
}

static bool open_file(const struct guard_plan *plan, const char *path, struct file_reply *reply,
                      struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    bool is_own = strings_contain(&plan->settings, path) || is_log(plan, path, LOGFILE_MOST_KEPT);
    if (fd >= 0)
        reply->fd = is_own ? fd_take(&fd) : copy_permitted_part(path, fd);
    return reply->fd >= 0 || fail_errno(err, "cannot read %s", path);
}

static bool renew_log(const struct guard_plan *plan, const char *path, struct file_reply *reply,
                      struct error *err)
{
    struct logfile log = {.fd = -1, .folder = -1, .retention = plan->retention};
    errno = EACCES;
    if (!is_log(plan, path, 0) || !text_format(log.path, sizeof log.path, "%s", path) ||
        !logfile_renew(&log))
        return fail_errno(err, "cannot open %s", path);
    *reply = (struct file_reply){log.fd, log.is_never_rotated};
    return true;
}

/* Only one host, so that no other setting can come in with it. */
static bool save_rule(const struct guard_plan *plan, const char *text, struct file_reply *reply,
                      struct error *err)
{
    (void)reply;
    struct endpoint allowed = {0};
    char rule[ENDPOINT_TEXT_SIZE];
    char line[ENDPOINT_TEXT_SIZE + 16];
    if (!host_parse(span_of(text), &allowed.host, err))
        return false;
    text_format(line, sizeof line, "allow %s\n", endpoint_format(&allowed, rule));
    return absent_names_add_own_rules(&plan->project, span_of(line), err);
}

static bool answer(const struct guard_plan *plan, struct codec *request)
{
    static bool (*const handlers[FILE_REQUEST_COUNT])(const struct guard_plan *, const char *,
                                                      struct file_reply *, struct error *) = {
        [FILE_REQUEST_OPEN] = open_file,
        [FILE_REQUEST_RENEW_LOG] = renew_log,
        [FILE_REQUEST_SAVE_RULE] = save_rule,
    };
    enum file_request kind;
    const char *text;
    CODEC_VALUE(request, kind);
    codec_text(request, &text);
    if (request->failed || !text || (unsigned)kind >= FILE_REQUEST_COUNT)
        return false;
    struct file_reply reply = {.fd = -1};
    struct error err = {0};
    if (handlers[kind](plan, text, &reply, &err))
        err = (struct error){0};
    AUTO_CLOSE int fd = reply.fd;
    AUTO_CODEC struct codec message = {0};
    codec_error(&message, &err);
    CODEC_VALUE(&message, reply.is_never_rotated);
    return codec_send(GUARD_REQUESTS, &message, fd);
}

/* The supervisor hangs up only as it ends. After any other failure it must not go on unserved. */
static void *serve(void *plan)
{
    for (;;) {
        AUTO_CODEC struct codec request = {0};
        if (codec_receive(GUARD_REQUESTS, &request, NULL) && answer(plan, &request))
            continue;
        if (errno != EPIPE && errno != ECONNRESET)
            _exit(EXIT_REFUSED);
        close(GUARD_REQUESTS);
        return NULL;
    }
}

bool requests_start(struct guard_plan *plan, struct error *err)
{
    pthread_t thread;
    if (!thread_start(&thread, serve, plan))
        return fail_errno(err, "cannot start the file guard");
    pthread_detach(thread);
    return true;
}
