#include "cli/enter/git_jail.h"

#include "base/child.h"
#include "base/fd.h"
#include "cli/settings.h"

/* These are about the user's command. */
static const enum option_id left_out[] = {
    OPTION_NAME,         OPTION_DETACH,  OPTION_PUBLISH,        OPTION_OVERLAY,
    OPTION_AGENT,        OPTION_KEEP_FD, OPTION_READ_ONLY,      OPTION_CONTROL_FD,
    OPTION_FAIL_ON_DENY, OPTION_ASK,     OPTION_IF_UNAVAILABLE, OPTION_NO_WATCH,
};

/* A list of allowed commands still binds the hooks and filters that git runs. */
static bool allow_own_programs(struct config *config, struct error *err)
{
    static const char *const programs[] = {"/bin/sh", "git", "sed", "find"};
    bool has_list = config->settings[OPTION_ALLOW_COMMAND].count;
    for (size_t i = 0; has_list && i < COUNT_OF(programs); i++)
        if (!config_add(config, OPTION_ALLOW_COMMAND, span_of(programs[i]), "enter", err))
            return false;
    return true;
}

static bool prepare(struct entry *entry, struct git_jail jail, struct strings *words,
                    struct error *err)
{
    struct config *config = &entry->run.config;
    if (!strings_add(words, "/bin/sh") || !strings_add(words, "-c") ||
        !strings_adopt(words, text_new("%.*s", (int)jail.script.length, jail.script.data)) ||
        !strings_add(words, "sh") || !strings_add_all(words, jail.words))
        return fail_memory(err);
    if (!settings_load(&command_run, &entry->run, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (!config->admin || !config->admin->own.settings[left_out[i]].count ||
            left_out[i] == OPTION_IF_UNAVAILABLE)
            config_forget(config, left_out[i]);
    entry->run.rest = words->items;
    /* After the ceiling's check of options, but the planner still asks it about the path. */
    return allow_own_programs(config, err) &&
           config_add(config, OPTION_QUIET, span_of("true"), "enter", err) &&
           (!jail.writable ||
            config_add(config, OPTION_WRITE, span_of(jail.writable), "the new work tree", err));
}

static _Noreturn void become_jail(struct entry *entry, struct git_jail jail, int output)
{
    struct strings words = {0};
    struct error err = {.text = "cannot start a jail for git"};
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool is_ready = dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
                    prepare(entry, jail, &words, &err);
    _exit(is_ready ? command_run.run(&entry->run) : command_status(false, &err));
}

bool git_jail_run(struct entry *entry, struct git_jail jail, struct buffer *output)
{
    struct child child;
    if (!child_fork(&child))
        return false;
    if (child.pid == 0)
        become_jail(entry, jail, child.pipe);
    bool is_read = fd_read_all(child.pipe, output);
    return child_finish(&child) && is_read;
}
