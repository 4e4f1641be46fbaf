#include "jail/linux/init/id_filter.h"

#include "base/compiler.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    CHECK_LENGTH = 4
};

static const struct id_call {
    uint32_t number;
    const char *arguments; /* u for a user, g for a group */
} calls[] = {
    {SYS_fchownat, "..ug"}, {SYS_fchown, ".ug"},  {SYS_setuid, "u"},      {SYS_setgid, "g"},
    {SYS_setreuid, "uu"},   {SYS_setregid, "gg"}, {SYS_setresuid, "uuu"}, {SYS_setresgid, "ggg"},
#ifdef SYS_chown
    {SYS_chown, ".ug"},     {SYS_lchown, ".ug"},
#endif
};

/* Both architectures are little-endian, so an id is the first half of its argument. */
static size_t write_check(struct sock_filter *out, size_t argument, uint32_t own, uint32_t error)
{
    uint32_t offset = (uint32_t)(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
    const struct sock_filter check[CHECK_LENGTH] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 1, 0), /* "leave it as it is" */
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
    };
    memcpy(out, check, sizeof check);
    return CHECK_LENGTH;
}

/*
 * Root's tar, cp -p and package managers insist on giving files away. So for root that reports
 * success, and the file stays root's. A change of the process's own identity never pretends.
 */
size_t id_filter_write(struct sock_filter out[ID_FILTER_LENGTH], uid_t user, gid_t group)
{
    const struct sock_filter load_number =
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    size_t length = 0;
    out[length++] = load_number;
    for (const struct id_call *call = calls; call < calls + COUNT_OF(calls); call++) {
        uint32_t error = user == 0 && call->arguments[0] == '.' ? 0 : EPERM;
        size_t jump = length++;
        for (size_t i = 0; call->arguments[i]; i++)
            if (call->arguments[i] != '.')
                length +=
                    write_check(out + length, i, call->arguments[i] == 'u' ? user : group, error);
        out[length++] = load_number;
        out[jump] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0,
                                                 (uint8_t)(length - jump - 1));
    }
    return length;
}
