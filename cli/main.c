#include "cli/commands.h"

#include "base/error.h"
#include "supervisor/exit_status.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(char **arguments);
    const char *help;
} commands[] = {
    {"run", command_run, "run a command in a jail"},
};

static void print_usage(FILE *out)
{
    fprintf(out, "Usage: sandy-net COMMAND [OPTIONS]\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].help);
    fprintf(out, "\nsandy-net COMMAND --help lists a command's options.\n");
}

/* Otherwise the audit log could become descriptor 1, and so the workload's output. */
static bool fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!fill_closed_streams())
        return EXIT_REFUSED;
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        printf("sandy-net %s\n", SANDY_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(argv[1], commands[i].name))
            return commands[i].run(argv + 2);
    notice("unknown command '%s'; see sandy-net --help", argv[1]);
    return EXIT_REFUSED;
}
