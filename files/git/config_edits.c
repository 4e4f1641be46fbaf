#include "files/git/config_edits.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "files/git/config.h"

#include <string.h>

enum {
    MOST_FILES = 200, /* each takes two descriptors */
    MOST_SETTINGS = 20000,
    KEY_SIZE = 64 + NAME_MAX,
};

struct edited_file {
    int dir;    /* open, so that no other folder gets its number */
    int opened; /* the last version that the jail may write into, or -1 */
    bool is_given_up;
    struct map seen;
    struct buffer by_user;
};

static bool make_key(int dir, const char *name, char key[KEY_SIZE])
{
    struct stat status;
    return fstat(dir, &status) == 0 &&
           text_format(key, KEY_SIZE, "%ju %ju %s", (uintmax_t)status.st_dev,
                       (uintmax_t)status.st_ino, name);
}

static struct edited_file *find(const struct config_edits *edits, int dir, const char *name)
{
    char key[KEY_SIZE];
    return make_key(dir, name, key) ? map_get(&edits->files, span_of(key)) : NULL;
}

static struct edited_file *follow(struct config_edits *edits, int dir, const char *name)
{
    char key[KEY_SIZE];
    struct edited_file *file = find(edits, dir, name);
    if (file || edits->files.count == MOST_FILES || faccessat(dir, "HEAD", F_OK, 0) < 0)
        return file;
    AUTO_CLOSE int kept = fcntl(dir, F_DUPFD_CLOEXEC, 0);
    file = kept >= 0 && make_key(dir, name, key) ? malloc(sizeof *file) : NULL;
    if (!file || !map_add(&edits->files, span_of(key), file)) {
        free(file);
        return NULL;
    }
    *file = (struct edited_file){.dir = fd_take(&kept), .opened = -1};
    return file;
}

/*
 * The user's git may rename a section of the jail's, so the header counts only for a value that
 * cannot name a program. False if the setting has been seen before.
 */
static bool see(struct edited_file *file, const struct git_setting *setting)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!strcmp(setting->value, "true") || !strcmp(setting->value, "false"))
        buffer_add_span(&text, setting->header);
    buffer_format(&text, "%s=%s", setting->key, setting->value);
    if (map_get(&file->seen, buffer_span(&text)))
        return false;
    file->is_given_up |= text.failed || file->seen.count == MOST_SETTINGS ||
                         !map_add(&file->seen, buffer_span(&text), file);
    return !file->is_given_up;
}

static void see_all(struct edited_file *file, struct span content, bool is_users)
{
    for (struct git_setting setting = {0};
         !file->is_given_up && git_config_next(&content, &setting);) {
        if (!setting.key[0] || !see(file, &setting) || !is_users)
            continue;
        buffer_format(&file->by_user, "%.*s\n%.*s\n", (int)setting.header.length,
                      setting.header.data, (int)setting.line.length, setting.line.data);
    }
}

static void see_opened(struct edited_file *file)
{
    AUTO_BUFFER struct buffer content = {0};
    file->is_given_up |= file->opened >= 0 && (lseek(file->opened, 0, SEEK_SET) < 0 ||
                                               !fd_read_all(file->opened, &content));
    see_all(file, buffer_span(&content), false);
}

/* What the jail has erased since, the user's git may have copied before. */
static bool has_replaced_opened(const struct edited_file *file, int now)
{
    struct stat old;
    struct stat new;
    return fstat(file->opened, &old) == 0 && fstat(now, &new) == 0 && old.st_ino != new.st_ino &&
           !time_is_before(new.st_ctim, old.st_ctim);
}

void config_edits_look(struct config_edits *edits, int dir, const char *name)
{
    struct edited_file *file = find(edits, dir, name);
    AUTO_CLOSE int now = file ? folder_open_file(dir, name) : -1;
    AUTO_BUFFER struct buffer content = {0};
    if (now < 0 || !fd_read_all(now, &content))
        return;
    see_opened(file);
    see_all(file, buffer_span(&content), file->opened < 0 || has_replaced_opened(file, now));
}

static void note_writer(struct edited_file *file, const char *name)
{
    see_opened(file);
    fd_close(&file->opened);
    file->opened = folder_open_file(file->dir, name);
    file->is_given_up |= file->opened < 0;
}

/* An open that was allowed earlier may still be under way, and reach the new file. */
void config_edits_add_version(struct config_edits *edits, int dir, const char *name,
                              struct span content)
{
    struct edited_file *file = follow(edits, dir, name);
    if (file)
        see_all(file, content, false);
    if (file && file->opened >= 0)
        note_writer(file, name);
}

void config_edits_add_writer(struct config_edits *edits, int dir, const char *name)
{
    struct edited_file *file = follow(edits, dir, name);
    if (file)
        note_writer(file, name);
}

void config_edits_give_up(struct config_edits *edits, int dir, const char *name)
{
    struct edited_file *file = follow(edits, dir, name);
    if (file)
        file->is_given_up = true;
}

struct span config_edits_by_user(const struct config_edits *edits, int dir, const char *name)
{
    const struct edited_file *file = find(edits, dir, name);
    return file ? buffer_span(&file->by_user) : span_of("");
}
