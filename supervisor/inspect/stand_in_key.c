#include "supervisor/inspect/stand_in_key.h"

#include "base/atomic_file.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static const char key_name[] = "stand-in-key";

static bool read_key(int folder, uint8_t key[DIGEST_BYTES])
{
    AUTO_CLOSE int file = openat(folder, key_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0)
        errno = ENOENT; /* one that is cut short is as good as none */
    return file >= 0 && fd_read_exactly(file, key, DIGEST_BYTES);
}

/* The lock makes two first runs agree. Some file systems have none. */
static bool make_key(int folder, uint8_t key[DIGEST_BYTES])
{
    while (flock(folder, LOCK_EX) < 0 && errno == EINTR)
        continue;
    return read_key(folder, key) ||
           (errno == ENOENT && getentropy(key, DIGEST_BYTES) == 0 &&
            atomic_file_write(folder, key_name, 0600, (struct span){(char *)key, DIGEST_BYTES}));
}

bool stand_in_key_load(const struct project *project, uint8_t key[DIGEST_BYTES], struct error *err)
{
    if (!path_make_folders(project->folder, 0700, err))
        return false;
    AUTO_CLOSE int folder = open(project->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (folder >= 0 && (read_key(folder, key) || (errno == ENOENT && make_key(folder, key)))) ||
           fail_errno(err, "cannot keep the key for stand-ins in %s/%s", project->folder, key_name);
}
