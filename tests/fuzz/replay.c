/* replay TARGET FOLDER: gives the target each file of the folder. Needs no libFuzzer. */
#include "fuzz.h"

#include "base/fd.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

typedef void target(struct span input);

static target *target_named(const char *name)
{
    static const struct {
        const char *name;
        target *run;
    } targets[] = {
        {"call", fuzz_call},
        {"client_hello", fuzz_client_hello},
        {"commands", fuzz_commands},
        {"config", fuzz_config},
        {"devcontainer", fuzz_devcontainer},
        {"dns", fuzz_dns},
        {"git_config", fuzz_git_config},
        {"git_index", fuzz_git_index},
        {"git_pack", fuzz_git_pack},
        {"h2", fuzz_h2},
        {"h2_relay", fuzz_h2_relay},
        {"http", fuzz_http},
        {"log", fuzz_log},
        {"pac", fuzz_pac},
        {"page", fuzz_page},
        {"redact", fuzz_redact},
        {"rules", fuzz_rules},
        {"serve", fuzz_serve},
        {"socks", fuzz_socks},
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(name, targets[i].name))
            return targets[i].run;
    return NULL;
}

static void replay_file(target *run, int folder, const char *name)
{
    fprintf(stderr, "%s\n", name);
    AUTO_BUFFER struct buffer content = {0};
    REQUIRE(file_read(folder, name, &content));
    AUTO_FREE char *input = exact_copy(buffer_span(&content));
    run((struct span){input, buffer_length(&content)});
}

int main(int argc, char **argv)
{
    target *run = argc == 3 ? target_named(argv[1]) : NULL;
    DIR *folder = run ? opendir(argv[2]) : NULL;
    if (!folder) {
        fputs("usage: replay TARGET FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        replay_file(run, dirfd(folder), entry->d_name);
        count++;
    }
    closedir(folder);
    fprintf(stderr, "%zu inputs in %s\n", count, argv[2]);
    return count ? EXIT_SUCCESS : EXIT_FAILURE;
}
