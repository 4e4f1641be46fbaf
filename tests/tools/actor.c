/*
 * actor STEP [WORD...] [STEP [WORD...]]...: a workload that every back end can run, since it also
 * compiles for WASI. Each step prints one line: its result, or "failed".
 */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *result(int status)
{
    return status == 0 ? "ok" : NULL;
}

static const char *first_line(FILE *file)
{
    static char line[4096];
    line[0] = '\0';
    if (!file || (!fgets(line, sizeof line, file) && ferror(file)))
        return NULL;
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

static const char *read_file(char **words)
{
    FILE *file = fopen(words[0], "r");
    const char *line = first_line(file);
    if (file)
        fclose(file);
    return line;
}

static const char *write_file(char **words)
{
    FILE *file = fopen(words[0], "w");
    if (!file)
        return NULL;
    fputs("by the actor\n", file);
    return result(fclose(file));
}

static const char *move(char **words)
{
    return result(rename(words[0], words[1]));
}

static const char *remove_file(char **words)
{
    return result(unlink(words[0]));
}

static const char *make_link(char **words)
{
    return result(symlink(words[0], words[1]));
}

static const char *variable(char **words)
{
    return getenv(words[0]);
}

static const char *say(char **words)
{
    return words[0];
}

static const char *complain(char **words)
{
    return result(fprintf(stderr, "%s\n", words[0]) < 0);
}

static const char *input(char **words)
{
    (void)words;
    return first_line(stdin);
}

static const char *fill_megabytes(char **words)
{
    static volatile char *held;
    size_t size = strtoul(words[0], NULL, 10) << 20;
    held = malloc(size);
    for (size_t at = 0; held && at < size; at += 4096)
        held[at] = 1;
    return result(!held);
}

static const char *spin(char **words)
{
    for (volatile int forever = 1; forever;)
        continue;
    return words[0];
}

static const char *leave(char **words)
{
    exit((int)strtol(words[0], NULL, 10));
}

static const struct step {
    const char *name;
    int word_count;
    const char *(*run)(char **words);
} steps[] = {
    {"read", 1, read_file},
    {"write", 1, write_file},
    {"move", 2, move},
    {"remove", 1, remove_file},
    {"link", 2, make_link},
    {"variable", 1, variable},
    {"say", 1, say},
    {"complain", 1, complain},
    {"input", 0, input},
    {"fill", 1, fill_megabytes},
    {"spin", 0, spin},
    {"exit", 1, leave},
    {0},
};

int main(int argc, char **argv)
{
    for (int at = 1; at < argc;) {
        const struct step *step = steps;
        while (step->name && strcmp(step->name, argv[at]) != 0)
            step++;
        if (!step->name || at + step->word_count >= argc)
            return 2;
        const char *said = step->run(argv + at + 1);
        puts(said ? said : "failed");
        fflush(stdout);
        at += 1 + step->word_count;
    }
    return 0;
}
