/*
 * without CALL[:ARGUMENT=VALUE][/ERRNO]... -- COMMAND...
 * Runs a command on what looks like a kernel that lacks something. The default is ENOSYS.
 */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned errno_named(const char *name)
{
    for (int code = 1; name && code <= EHWPOISON; code++)
        if (strerrorname_np(code) && !strcmp(strerrorname_np(code), name))
            return (unsigned)code;
    return ENOSYS;
}

static int add_rule(scmp_filter_ctx filter, char *error)
{
    char *value = strsep(&error, "/");
    int call = seccomp_syscall_resolve_name(strsep(&value, ":"));
    const char *argument = strsep(&value, "=");
    uint32_t action = SCMP_ACT_ERRNO(errno_named(error));
    if (!value)
        return seccomp_rule_add(filter, action, call, 0);
    return seccomp_rule_add(filter, action, call, 1,
                            SCMP_CMP((unsigned)strtoul(argument, NULL, 0), SCMP_CMP_MASKED_EQ,
                                     UINT32_MAX, strtoul(value, NULL, 0)));
}

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int at = 1;
    while (at < argc && strcmp(argv[at], "--") != 0 && add_rule(filter, argv[at]) == 0)
        at++;
    if (at + 1 < argc && !strcmp(argv[at], "--") && seccomp_load(filter) == 0)
        execvp(argv[at + 1], argv + at + 1);
    perror("without");
    return 2;
}
