#include "files/programs/start.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* From the ELF format, for 64 bits and in the machine's byte order; no other runs in a jail. */
struct elf_header {
    char ident[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_at, sections_at;
    uint32_t flags;
    uint16_t size, segment_size, segment_count;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, physical, file_size, memory_size, alignment;
};

enum {
    SEGMENT_LOADER = 3,
    SEGMENT_NOTE = 4,
    SEGMENT_STACK = 0x6474e551,
    MOST_SEGMENTS = 64,
};

/* Returns where its header is in the file, or 0. */
static off_t find_segment(int fd, uint32_t type, struct elf_segment *found)
{
    struct elf_header header;
    struct elf_segment all[MOST_SEGMENTS];
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.ident, "\177ELF\2", 5) != 0 || header.segment_size != sizeof *all)
        return 0;
    ssize_t length = pread(fd, all, sizeof all, (off_t)header.segments_at);
    size_t count = SMALLER(header.segment_count, (size_t)LARGER(length, 0) / sizeof *all);
    for (size_t i = 0; i < count; i++) {
        *found = all[i];
        if (found->type == type)
            return (off_t)(header.segments_at + i * sizeof *all);
    }
    return 0;
}

static struct program_start read_script(struct span line)
{
    struct program_start start = {.kind = START_SCRIPT};
    struct span word;
    line.length = span_find(line, "\n");
    if (!span_next_word(&line, " \t", &word))
        return (struct program_start){.kind = START_ALONE};
    line = span_trim(line);
    text_format(start.path, sizeof start.path, "%.*s", (int)word.length, word.data);
    text_format(start.argument, sizeof start.argument, "%.*s", (int)line.length, line.data);
    return start;
}

struct program_start program_start_read(int fd)
{
    struct program_start start = {.kind = START_ALONE};
    char bytes[PROGRAM_START_SIZE];
    struct elf_segment loader;
    ssize_t length = pread(fd, bytes, sizeof bytes, 0);
    if (length > 2 && bytes[0] == '#' && bytes[1] == '!')
        return read_script((struct span){bytes + 2, (size_t)length - 2});
    if (find_segment(fd, SEGMENT_LOADER, &loader) &&
        pread(fd, start.path, SMALLER(loader.file_size, sizeof start.path - 1),
              (off_t)loader.offset) > 0)
        start.kind = START_LOADER;
    return start;
}

bool program_start_goes_through_env(const struct program_start *start, char *name)
{
    struct span rest = span_of(start->argument);
    struct span word;
    if (start->kind != START_SCRIPT || strcmp(path_basename(start->path), "env") != 0)
        return false;
    while (span_next_word(&rest, " \t", &word))
        if (word.data[0] != '-' && span_find(word, "=") == word.length)
            return text_format(name, PROGRAM_START_SIZE, "%.*s", (int)word.length, word.data);
    return false;
}

/* Neither the kernel nor the loader reads a loader's own header for the stack, or its notes. */
bool program_start_disable(int fd)
{
    struct elf_segment segment;
    off_t at = find_segment(fd, SEGMENT_STACK, &segment);
    at = at ? at : find_segment(fd, SEGMENT_NOTE, &segment);
    segment = (struct elf_segment){.type = SEGMENT_LOADER};
    errno = ENOEXEC;
    return at && pwrite(fd, &segment, sizeof segment, at) == sizeof segment;
}

bool program_start_is_disabled(int fd)
{
    struct elf_segment loader;
    return find_segment(fd, SEGMENT_LOADER, &loader) && !loader.file_size;
}
