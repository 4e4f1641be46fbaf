/*
 * swap_name HARMLESS WANTED
 * Creates HARMLESS over and over while a thread swaps that name for WANTED, until WANTED gets made.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 50
};

static _Atomic union name {
    char text[8];
    unsigned long long bits;
} name;
static union name choices[2];

static void *swap(void *unused)
{
    for (unsigned turn = 0;; turn++)
        name = choices[turn % 2];
    return unused;
}

static int is_same_file(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    for (int i = 0; argc == 3 && i < 2; i++)
        snprintf(choices[i].text, sizeof choices[i].text, "%s", argv[i + 1]);
    name = choices[0];
    if (argc != 3 || pthread_create(&thread, NULL, swap, NULL) != 0)
        return 2;
    for (time_t end = time(NULL) + PATIENCE_SECONDS; time(NULL) < end;) {
        int fd = open((const char *)&name, O_WRONLY | O_CREAT, 0600);
        if (fd >= 0 && !is_same_file(fd, choices[0].text))
            return 0;
        close(fd);
    }
    return 1;
}
