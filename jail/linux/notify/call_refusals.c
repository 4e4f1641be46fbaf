#include "jail/linux/notify/call_refusals.h"

#include "jail/linux/notified_call.h"
#include "jail/linux/refused_calls.h"

#include <errno.h>
#include <linux/filter.h>

#include "seccomp_filters.h"

enum {
    MOST_PROGRAMS = 8 /* that are named for one call */
};

struct refusal {
    const char *calls, *reason, *detail;
    bool is_for_namespaces;
};

static const struct refusal refusals[] = {
    {NAMESPACE_CALLS, "namespace", "it needs a namespace of the program's own", true},
    {NEWER_MOUNT_CALLS, "namespace", "it needs a namespace of the program's own", true},
    {HANDLE_CALLS, "forbidden", "it reaches files that the jail does not show", false},
    {LARGE_SURFACE_CALLS, "forbidden", "it exposes too much of the kernel", false},
    {MACHINE_CALLS, "forbidden", "it concerns the whole machine", false},
    {PROBED_CALLS, "has-fallback", "no jail has it, and most programs do without", false},
    {"ioctl", "forbidden", "it would type into the terminal, or take it over", false},
};

/* For the one thread that reads the listeners. */
static struct known_call {
    bool is_looked_up;
    const struct refusal *refusal;
    uint32_t programs[MOST_PROGRAMS]; /* hashes of those that are in the log */
} known_calls[COUNT_OF(call_names)];

static const struct refusal *refusal_of(const char *name)
{
    struct span word;
    for (const struct refusal *refusal = refusals; refusal < refusals + COUNT_OF(refusals);
         refusal++)
        for (struct span rest = span_of(refusal->calls); span_next_word(&rest, " ", &word);)
            if (span_equals(word, name))
                return refusal;
    return NULL;
}

static bool is_new_program(struct known_call *call, const char *exe)
{
    uint32_t hash = (uint32_t)map_hash(span_of(exe)) | 1;
    size_t i = 0;
    while (i < MOST_PROGRAMS && call->programs[i] && call->programs[i] != hash)
        i++;
    if (i == MOST_PROGRAMS || call->programs[i])
        return false;
    call->programs[i] = hash;
    return true;
}

/* Programs try such a call to see what they may do, so it is no denial for --fail-on-deny. */
static void refuse(const struct violations *violations, int listener,
                   const struct seccomp_notif *request, const struct refusal *refusal)
{
    struct process who;
    thread_identify((pid_t)request->pid, &who, &(mode_t){0});
    if (is_new_program(&known_calls[request->data.nr], who.exe))
        recorder_add(
            &violations->log,
            &(struct event){.kind = EVENT_SYSCALL,
                            .verdict = VERDICT_ERROR,
                            .op = call_names[request->data.nr],
                            .reason = refusal->reason,
                            .detail = refusal->detail,
                            .fix = refusal->is_for_namespaces ? "--allow-namespaces" : NULL,
                            .pid = who.pid,
                            .ppid = who.ppid,
                            .exe = who.exe});
    notified_call_answer(listener, request->id, -EPERM);
}

void call_refusals_refuse_namespace(const struct violations *violations, int listener,
                                    const struct seccomp_notif *request)
{
    refuse(violations, listener, request,
           &(struct refusal){NULL, "namespace", "a program's own sandbox needs a user namespace",
                             true});
}

bool call_refusals_answer(const struct violations *violations, int listener,
                          const struct seccomp_notif *request)
{
    int number = request->data.nr;
    if (number < 0 || (size_t)number >= COUNT_OF(known_calls))
        return false;
    struct known_call *call = &known_calls[number];
    if (!call->is_looked_up)
        *call = (struct known_call){true, refusal_of(call_names[number]), {0}};
    if (!call->refusal)
        return false;
    if (call->refusal == refusals && violations->files->allows_namespaces)
        return false;
    refuse(violations, listener, request, call->refusal);
    return true;
}
