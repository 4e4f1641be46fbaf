#include "jail/linux/init_image.h"

#include "base/fd.h"

#include <errno.h>
#include <sys/mman.h>

/* INIT_PROGRAM is the path of the built program, or of an empty file. */
__asm__(".pushsection .rodata\n"
        "init_image_start: .incbin \"" INIT_PROGRAM "\"\n"
        "init_image_end:\n"
        ".globl init_image_start, init_image_end\n"
        ".hidden init_image_start, init_image_end\n"
        ".popsection");
extern const char init_image_start[], init_image_end[];

enum {
    MEMORY_FILE_EXECUTABLE = 0x10 /* MFD_EXEC, of Linux 6.3 */
};

struct span init_image_bytes(void)
{
    return (struct span){init_image_start, (uintptr_t)init_image_end - (uintptr_t)init_image_start};
}

int init_image_open(void)
{
    static const char name[] = "sandy-net-init";
    size_t size = init_image_bytes().length;
    if (!size || !file_size_is_allowed(size))
        return -1;
    AUTO_CLOSE int fd = memfd_create(name, MFD_CLOEXEC | MEMORY_FILE_EXECUTABLE);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create(name, MFD_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, init_image_start, size) ? fd_take(&fd) : -1;
}
