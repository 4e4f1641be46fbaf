#include "environment/session/shell.h"

#include "environment/tool.h"
#include "environment/variables.h"

#include <string.h>
#include <unistd.h>

#include "start_bash.h"
#include "start_fish.h"
#include "start_zshenv.h"
#include "start_zshrc.h"

#define EMBEDDED(bytes) ((struct span){(const char *)(bytes), sizeof(bytes)})

/* An image may lack the user's shell. */
const char *shell_choose(const char *chosen, const struct strings *variables)
{
    const char *users = variables_get(variables, span_of("SHELL"));
    if (chosen[0])
        return chosen;
    if (users && users[0] && (users[0] != '/' || access(users, X_OK) == 0))
        return users;
    return access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
}

static bool prepare_bash(const struct session_state *state, struct strings *words,
                         struct error *err)
{
    return session_state_add_file(state, "bashrc", EMBEDDED(start_bash), err) &&
           ((strings_add(words, "--rcfile") &&
             strings_adopt(words, text_new("%s/bashrc", state->folder))) ||
            fail_memory(err));
}

static bool prepare_zsh(const struct session_state *state, struct strings *variables,
                        struct error *err)
{
    const char *users = variables_get(variables, span_of("ZDOTDIR"));
    return session_state_add_file(state, ".zshenv", EMBEDDED(start_zshenv), err) &&
           session_state_add_file(state, ".zshrc", EMBEDDED(start_zshrc), err) &&
           (((!users || variables_set(variables, span_of("SANDY_ZDOTDIR"), users)) &&
             variables_set(variables, span_of("ZDOTDIR"), state->folder)) ||
            fail_memory(err));
}

static bool prepare_fish(const struct session_state *state, struct strings *words,
                         struct error *err)
{
    return session_state_add_file(state, "start.fish", EMBEDDED(start_fish), err) &&
           (strings_add_all(words, TOOL_WORDS("--init-command",
                                              "source $" SESSION_FOLDER_VARIABLE "/start.fish")) ||
            fail_memory(err));
}

static bool prepare_other(struct strings *variables, struct error *err)
{
    const char *name = variables_get(variables, span_of("SANDY_JAIL"));
    AUTO_FREE char *prompt = text_new("[%s] $ ", name ? name : "jail");
    return (prompt && variables_set(variables, span_of("PS1"), prompt)) || fail_memory(err);
}

bool shell_prepare(const char *shell, struct session_state *state, struct strings *words,
                   struct strings *variables, struct error *err)
{
    const char *name = path_basename(shell);
    if (!session_state_begin(state, err) || !session_state_write(state, err))
        return false;
    if (!strings_add(words, shell) ||
        !variables_set(variables, span_of(SESSION_FOLDER_VARIABLE), state->folder))
        return fail_memory(err);
    return text_starts_with(name, "bash")   ? prepare_bash(state, words, err)
           : text_starts_with(name, "zsh")  ? prepare_zsh(state, variables, err)
           : text_starts_with(name, "fish") ? prepare_fish(state, words, err)
                                            : prepare_other(variables, err);
}
