#include "files/sweep/authorship.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/path.h"
#include "files/git/layout.h"

#include <poll.h>
#include <string.h>

enum {
    MOST_REQUESTS = 100000,
    MOST_PERIODS = 100000,
    MOST_CONFIG_BYTES = 64 * 1024,
    CLOCK_LAG_MS = 10, /* of the times that files get */
    CALL_MS = 50,      /* from the answer to a call until it has done its work */
};

/* A number can be given to a new folder as soon as the old one has gone. */
struct request_key {
    uint64_t device, inode;
    struct timespec birth;
    char name[NAME_MAX + 1];
};

static bool make_key(int dir, const char *name, struct request_key *key, struct span *bytes)
{
    struct stat status;
    if (!checked_note(fstat(dir, &status) == 0))
        return false;
    *key = (struct request_key){(uint64_t)status.st_dev, status.st_ino, {0}, ""};
    (void)!system_birth_time(dir, "", &key->birth);
    text_format(key->name, sizeof key->name, "%s", name);
    *bytes =
        (struct span){(const char *)key, offsetof(struct request_key, name) + strlen(key->name)};
    return true;
}

bool authorship_is_git_config(const char *name)
{
    return !strcmp(name, "config") || !strcmp(name, "config.worktree");
}

bool authorship_follows(const char *path)
{
    const char *name = path_basename(path);
    const size_t length = strlen("/hooks/");
    return authorship_is_git_config(name) || git_layout_sign(name) || !strcmp(name, ".git") ||
           !strcmp(name, "hooks") ||
           ((size_t)(name - path) >= length && text_starts_with(name - length, "/hooks/"));
}

static struct name_request *new_request(struct authorship *authorship, int dir, const char *name)
{
    struct name_request *request = calloc(1, sizeof *request);
    struct stat status;
    if (!request)
        return NULL;
    request->was_absent = fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0;
    request->users_own.limit = MOST_CONFIG_BYTES;
    if (!request->was_absent && S_ISREG(status.st_mode) && authorship_is_git_config(name) &&
        authorship_judge(authorship, dir, name) == AUTHOR_USER &&
        !file_read(dir, name, &request->users_own))
        buffer_clear(&request->users_own);
    return request;
}

/* Only one thread adds, so the lock is not needed between the search and the addition. */
void authorship_add_request(struct authorship *authorship, int dir, const char *name,
                            bool is_moved_in)
{
    struct request_key key;
    struct span bytes;
    bool has_key = make_key(dir, name, &key, &bytes);
    struct name_request *known = has_key ? map_get(&authorship->requests, bytes) : NULL;
    struct name_request *added = has_key && !known && authorship->requests.count < MOST_REQUESTS
                                     ? new_request(authorship, dir, name)
                                     : NULL;
    pthread_mutex_lock(&authorship->lock);
    if (added && map_add(&authorship->requests, bytes, added)) {
        known = added;
    } else if (added) {
        buffer_clear(&added->users_own);
        free(added);
    }
    if (known)
        known->is_moved_in |= is_moved_in;
    authorship->has_gaps |= !known;
    pthread_mutex_unlock(&authorship->lock);
}

static int64_t milliseconds(struct timespec time)
{
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int64_t now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return milliseconds(time);
}

static struct period period_of_a_call(void)
{
    int64_t now = now_ms();
    return (struct period){now - CLOCK_LAG_MS, now + CALL_MS};
}

/* This and settle_awaited need the lock. */
static void add_doubt(struct authorship *authorship, struct period period)
{
    size_t count = authorship->doubt_count;
    struct period *last = count ? &authorship->doubts[count - 1] : NULL;
    if (last && (periods_overlap(*last, period) || count == MOST_PERIODS)) {
        *last = (struct period){SMALLER(last->from_ms, period.from_ms),
                                LARGER(last->until_ms, period.until_ms)};
        return;
    }
    struct period *doubts = array_grow(authorship->doubts, count, sizeof period);
    if (doubts) {
        authorship->doubts = doubts;
        doubts[authorship->doubt_count++] = period;
    }
    authorship->has_gaps |= !doubts;
}

static void settle_awaited(struct authorship *authorship, int64_t until_ms)
{
    awaited_changes_check(&authorship->awaited);
    for (struct period period;
         awaited_changes_take_overdue(&authorship->awaited, until_ms, &period);)
        add_doubt(authorship, period);
}

void authorship_add_doubt(struct authorship *authorship)
{
    pthread_mutex_lock(&authorship->lock);
    add_doubt(authorship, period_of_a_call());
    pthread_mutex_unlock(&authorship->lock);
}

void authorship_await_change(struct authorship *authorship, int root, const char *path)
{
    pthread_mutex_lock(&authorship->lock);
    struct period period = period_of_a_call();
    authorship->awaited.root = root;
    if (!awaited_changes_add(&authorship->awaited, path, period))
        add_doubt(authorship, period);
    pthread_mutex_unlock(&authorship->lock);
}

void authorship_check_awaited(struct authorship *authorship)
{
    pthread_mutex_lock(&authorship->lock);
    settle_awaited(authorship, now_ms());
    pthread_mutex_unlock(&authorship->lock);
}

void authorship_stop_awaiting(struct authorship *authorship)
{
    pthread_mutex_lock(&authorship->lock);
    settle_awaited(authorship, INT64_MAX);
    pthread_mutex_unlock(&authorship->lock);
}

const struct name_request *authorship_find(struct authorship *authorship, int dir, const char *name)
{
    struct request_key key;
    struct span bytes;
    if (!authorship || !make_key(dir, name, &key, &bytes))
        return NULL;
    pthread_mutex_lock(&authorship->lock);
    const struct name_request *request = map_get(&authorship->requests, bytes);
    pthread_mutex_unlock(&authorship->lock);
    return request;
}

static bool is_in_doubt(struct authorship *authorship, struct period period)
{
    pthread_mutex_lock(&authorship->lock);
    settle_awaited(authorship, now_ms());
    for (int waited = 0; waited < CALL_MS && awaited_changes_overlap(&authorship->awaited, period);
         waited++) {
        pthread_mutex_unlock(&authorship->lock);
        poll(NULL, 0, 1);
        pthread_mutex_lock(&authorship->lock);
        settle_awaited(authorship, now_ms());
    }
    bool found = !authorship->hears_calls || authorship->has_gaps ||
                 awaited_changes_overlap(&authorship->awaited, period);
    for (size_t i = 0; !found && i < authorship->doubt_count; i++)
        found = periods_overlap(authorship->doubts[i], period);
    pthread_mutex_unlock(&authorship->lock);
    return found;
}

/* A later change of its times, which no call reports, must not clear a file. So its whole life
 * counts. */
enum author authorship_judge_by_time(struct authorship *authorship, int dir, const char *name)
{
    struct stat status;
    struct timespec birth;
    if (checked_lstat_at(dir, name, &status) < 0)
        return AUTHOR_UNKNOWN;
    if (!system_birth_time(dir, name, &birth))
        birth = status.st_ctim;
    bool is_untouched = time_is_before(status.st_ctim, authorship->started);
    bool is_new_folder = S_ISDIR(status.st_mode) && !time_is_before(birth, authorship->started);
    struct period life = {milliseconds(birth),
                          milliseconds(is_new_folder ? birth : status.st_ctim)};
    return !is_untouched && is_in_doubt(authorship, life) ? AUTHOR_UNKNOWN : AUTHOR_USER;
}

enum author authorship_judge(struct authorship *authorship, int dir, const char *name)
{
    return !authorship || authorship_find(authorship, dir, name)
               ? AUTHOR_JAIL
               : authorship_judge_by_time(authorship, dir, name);
}
