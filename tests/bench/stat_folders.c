/*
 * stat_folders LIST
 * The floor of a search that trusts nobody to report changes: one stat of each folder, on one
 * thread. LIST is the output of: find . -mindepth 1 -type d -printf '%d %f\n'
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEEPEST = 64
};

int main(int argc, char **argv)
{
    FILE *list = argc == 2 ? fopen(argv[1], "re") : NULL;
    if (!list)
        return 2;
    int parents[DEEPEST] = {AT_FDCWD};
    long level = 0;
    char lines[2][300];
    const char *previous = ".";
    int failures = 0;
    for (int turn = 0; !failures && fgets(lines[turn], sizeof lines[turn], list); turn = !turn) {
        char *name;
        long wanted = strtol(lines[turn], &name, 10) - 1;
        name[strcspn(name, "\n")] = '\0';
        if (wanted > level && level + 1 < DEEPEST) {
            parents[level + 1] = openat(parents[level], previous, O_PATH | O_CLOEXEC);
            level++;
        }
        while (level > wanted && level > 0)
            close(parents[level--]);
        previous = name + 1;
        failures += fstatat(parents[level], previous, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) < 0;
    }
    fclose(list);
    return failures;
}
