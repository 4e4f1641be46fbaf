#include "jail/linux/notify/open_writers.h"

#include "base/fd.h"
#include "base/folder.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct identity {
    uint64_t major, minor, inode;
};

/* From what the kernel has cached, so that a dead network mount cannot hold the guard up. */
static bool identify(int root, const char *path, struct identity *identity)
{
    struct statx status;
    if (statx(root, path, AT_STATX_DONT_SYNC, STATX_INO, &status) < 0)
        return false;
    *identity = (struct identity){status.stx_dev_major, status.stx_dev_minor, status.stx_ino};
    return true;
}

/* The mode of a link in /proc/PID/fd says how the file was opened. */
static bool identify_if_writable(int root, const char *link, struct identity *identity)
{
    struct stat status;
    return fstatat(root, link, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IWUSR &&
           identify(root, link, identity);
}

static struct span key_of(const struct identity *identity)
{
    return (struct span){(const char *)identity, sizeof *identity};
}

static void list_process(struct open_writers *writers, const char *pid)
{
    struct open_writer found;
    struct identity file;
    text_format(found.link, sizeof found.link, "proc/%s/fd", pid);
    AUTO_FOLDER DIR *descriptors = folder_open(writers->root, found.link);
    for (struct folder_entry entry; folder_next(descriptors, &entry);) {
        text_format(found.link, sizeof found.link, "proc/%s/fd/%s", pid, entry.name);
        if (!identify_if_writable(writers->root, found.link, &file) ||
            map_get(&writers->links, key_of(&file)))
            continue;
        char *link = strdup(found.link);
        if (link && !map_add(&writers->links, key_of(&file), link))
            free(link);
    }
}

/* Twice, since a descriptor can move to another number or process during one pass. */
static void list_all(struct open_writers *writers)
{
    for (int pass = 0; !writers->is_listed && pass < 2; pass++) {
        AUTO_FOLDER DIR *all = folder_open(writers->root, "proc");
        for (struct folder_entry entry; folder_next(all, &entry);)
            if (isdigit((unsigned char)entry.name[0]) && strcmp(entry.name, "1") != 0)
                list_process(writers, entry.name);
    }
    writers->is_listed = true;
}

static bool has_shared_mapping(struct open_writers *writers, pid_t thread, const char *path)
{
    if (writers->mapper != thread) {
        char name[32];
        text_format(name, sizeof name, "/proc/%d/maps", thread);
        buffer_clear(&writers->maps);
        writers->maps = (struct buffer){.limit = 16 << 20};
        writers->mapper = file_read(AT_FDCWD, name, &writers->maps) ? thread : 0;
    }
    struct span line;
    for (struct span rest = buffer_span(&writers->maps); span_next_word(&rest, "\n", &line);)
        if (span_equals(span_from(line, span_find(line, "/")), path) &&
            span_starts_nocase(span_from(line, span_find(line, " ")), " rw-s"))
            return true;
    return false;
}

bool open_writers_find(struct open_writers *writers, const char *path, pid_t opener,
                       struct open_writer *last)
{
    struct identity file;
    struct identity held;
    if (!identify(writers->root, path + 1, &file))
        return false;
    if (last->link[0] && identify_if_writable(writers->root, last->link, &held) &&
        !memcmp(&file, &held, sizeof file))
        return true;
    list_all(writers);
    const char *link = map_get(&writers->links, key_of(&file));
    text_format(last->link, sizeof last->link, "%s", link ? link : "");
    return link || has_shared_mapping(writers, opener, path);
}

void open_writers_clear(struct open_writers *writers)
{
    map_clear(&writers->links, free);
    buffer_clear(&writers->maps);
}
