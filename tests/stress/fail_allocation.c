/*
 * A library to preload. It counts allocations and fails a chosen one.
 *
 * A struct ledger lies beside the name by which this is loaded, since sandy-net's own processes get
 * few variables. It is mapped, so that this library makes no system call once the program runs.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum role {
    FORKED, /* by any of the others */
    SUPERVISOR,
    INIT,
    GUARD,
    ROLES
};

struct ledger {
    _Atomic int64_t doomed[ROLES], made[ROLES], held[ROLES];
};

static struct ledger *ledger;
static enum role *role;
static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void open_ledger(int count, char **words)
{
    Dl_info library;
    char path[4096];
    if (count < 2 || strcmp(program_invocation_short_name, "sandy-net") != 0 ||
        !dladdr(&ledger, &library))
        return;
    snprintf(path, sizeof path, "%s.ledger", library.dli_fname);
    int fd = open(path, O_RDWR);
    void *shared = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    /* Init comes from a raw clone, which runs no fork handler. */
    role = mmap(NULL, sizeof *role, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || role == MAP_FAILED ||
        madvise(role, sizeof *role, MADV_WIPEONFORK) < 0)
        abort();
    close(fd);
    *role = !strcmp(words[1], "--enter-jail")   ? INIT
            : !strcmp(words[1], "--file-guard") ? GUARD
                                                : SUPERVISOR;
    ledger = shared;
}

static bool is_doomed(void)
{
    if (!ledger || is_spared || ++ledger->made[*role] != ledger->doomed[*role])
        return false;
    errno = ENOMEM;
    return true;
}

static void count_held(int change)
{
    if (ledger)
        ledger->held[*role] += change;
}

static void *hold(void *block)
{
    count_held(block != NULL);
    return block;
}

/* The next one is libc's, or AddressSanitizer's. */
#define FIND_NEXT(name)            \
    static __typeof__(name) *next; \
    if (!next)                     \
    *(void **)&next = dlsym(RTLD_NEXT, #name)

void *malloc(size_t size)
{
    FIND_NEXT(malloc);
    return is_doomed() ? NULL : hold(next(size));
}

void *calloc(size_t nmemb, size_t size)
{
    FIND_NEXT(calloc);
    return is_doomed() ? NULL : hold(next(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    FIND_NEXT(realloc);
    if (is_doomed())
        return NULL;
    return ptr ? next(ptr, size) : hold(next(NULL, size));
}

void free(void *ptr)
{
    /* dlsym frees the message of its last failure, which would lead here without end. */
    static volatile bool is_finding;
    static void (*next)(void *);
    if (!next && is_finding)
        return;
    if (!next) {
        is_finding = true;
        *(void **)&next = dlsym(RTLD_NEXT, "free");
    }
    count_held(ptr ? -1 : 0);
    next(ptr);
}

/* AddressSanitizer's own would not come through malloc. */
char *strndup(const char *string, size_t n)
{
    size_t length = strnlen(string, n);
    char *copy = calloc(1, length + 1);
    return copy ? memcpy(copy, string, length) : NULL;
}

char *strdup(const char *s)
{
    return strndup(s, strlen(s));
}

/* One point, not many: glibc 2.36 crashes when some of the allocations inside fail. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    FIND_NEXT(getaddrinfo);
    if (is_doomed())
        return EAI_MEMORY;
    is_spared = true;
    int result = next(name, service, req, pai);
    is_spared = false;
    return result;
}

/* AddressSanitizer calls this for each thread, and gives up if it fails. */
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
    FIND_NEXT(pthread_getattr_np);
    is_spared = true;
    int result = next(th, attr);
    is_spared = false;
    return result;
}
