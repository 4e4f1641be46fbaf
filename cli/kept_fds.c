#include "cli/kept_fds.h"

#include "base/system.h"
#include "conf/ceiling.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

/* All that sandy-net opens is close-on-exec, and nothing that it has inherited is. */
static bool is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

/* The number in /dev/fd/63, --file=/dev/fd/63 or @/proc/self/fd/63; else NULL. */
static const char *find_number(const char *word)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    while (isalnum((unsigned char)*word) || (*word && strchr("-_.=@:", *word)))
        word++;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_starts_with(word, folders[i]))
            return word + strlen(folders[i]);
    return NULL;
}

static bool is_pipe_or_input_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR &&
           (S_ISFIFO(status.st_mode) ||
            (S_ISREG(status.st_mode) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY));
}

bool kept_fds_add_named(struct config *given, char *const *arguments, struct error *err)
{
    for (; *arguments; arguments++) {
        const char *digits = find_number(*arguments);
        uint64_t fd;
        if (digits && span_to_number(span_of(digits), INT32_MAX, &fd) && fd > STDERR_FILENO &&
            is_inherited((int)fd) && is_pipe_or_input_file((int)fd) &&
            !config_add(given, OPTION_KEEP_FD, span_of(digits), "the command's arguments", err))
            return false;
    }
    return true;
}

bool kept_fds_check(const struct config *config, struct error *err)
{
    const struct settings *kept = &config->settings[OPTION_KEEP_FD];
    for (size_t i = 0; i < kept->count; i++) {
        int fd = (int)value_number(kept->items[i].value);
        if (fd == (int)value_number(config_value(config, OPTION_CONTROL_FD)))
            return fail(err, "--keep-fd %d: that is the --control-fd, which no jail may have", fd);
        if (fd > STDERR_FILENO && !is_inherited(fd))
            return fail(err, "--keep-fd %d: that descriptor is not open", fd);
        struct stat status;
        if (fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
            !ceiling_admits_kept_socket(config->admin, kept->items[i].value))
            return fail(err, "--keep-fd %d: that is a socket, which %s does not permit", fd,
                        ADMIN_POLICY_FILE);
    }
    return true;
}
