#include "environment/session/reload.h"

#include "base/fd.h"
#include "conf/values.h"
#include "environment/inputs.h"
#include "environment/variables.h"

#include <string.h>

struct transition {
    const struct strings *base, *old, *new;
    const struct strings *present; /* the shell's, with what the user has changed since */
    bool is_fish;
    struct buffer script;
};

static void add_quoted(struct transition *transition, const char *value)
{
    struct buffer *script = &transition->script;
    buffer_add_u8(script, '\'');
    for (; *value; value++) {
        if (*value == '\'' || *value == '\\')
            buffer_format(script, "'\\%c'", *value);
        else
            buffer_add(script, value, 1);
    }
    buffer_add_u8(script, '\'');
}

/* zsh and fish keep some plain names to themselves. */
static bool can_assign(const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name[0] > '9' && !name[strspn(name, letters)] &&
           !value_lists("status,pipestatus,path,version,history,hostname,umask,UID,EUID", name);
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

static void assign(struct transition *transition, struct span span, const char *value)
{
    char name[256];
    if (!text_format(name, sizeof name, "%.*s", (int)span.length, span.data) || !can_assign(name) ||
        is_same(variables_get(transition->present, span), value))
        return;
    if (transition->is_fish)
        buffer_format(&transition->script, value ? "set -gx %s " : "set -e %s", name);
    else
        buffer_format(&transition->script, value ? "export %s=" : "unset %s", name);
    if (value)
        add_quoted(transition, value);
    buffer_add_u8(&transition->script, '\n');
}

static struct span search_path_of(const struct strings *variables)
{
    const char *list = variables_get(variables, span_of("PATH"));
    return span_of(list ? list : "");
}

static bool lists(struct span list, struct span folder)
{
    for (struct span entry; span_next_word(&list, ":", &entry);)
        if (entry.length == folder.length && !memcmp(entry.data, folder.data, entry.length))
            return true;
    return false;
}

static void add_once(struct buffer *list, struct span folder)
{
    if (!lists(buffer_span(list), folder))
        buffer_format(list, "%s%.*s", buffer_length(list) ? ":" : "", (int)folder.length,
                      folder.data);
}

/* The user's own additions stay, behind what the environment has put first. */
static void assign_search_path(struct transition *transition)
{
    struct span base = search_path_of(transition->base);
    struct span old = search_path_of(transition->old);
    struct span new = search_path_of(transition->new);
    AUTO_BUFFER struct buffer list = {0};
    struct span folder;
    for (struct span rest = new; span_next_word(&rest, ":", &folder) && !lists(base, folder);)
        add_once(&list, folder);
    for (struct span rest = search_path_of(transition->present);
         span_next_word(&rest, ":", &folder);)
        if (!lists(old, folder) || lists(new, folder))
            add_once(&list, folder);
    for (struct span rest = new; span_next_word(&rest, ":", &folder);)
        if (!lists(base, folder) || !lists(old, folder))
            add_once(&list, folder);
    buffer_add_u8(&list, '\0');
    if (!list.failed)
        assign(transition, span_of("PATH"), buffer_span(&list).data);
}

/* A variable that neither environment has touched is the user's. */
static void assign_if_touched(struct transition *transition, struct span name)
{
    const char *base = variables_get(transition->base, name);
    const char *new = variables_get(transition->new, name);
    if (is_same(base, new) && is_same(base, variables_get(transition->old, name)))
        return;
    if (span_equals(name, "PATH"))
        assign_search_path(transition);
    else
        assign(transition, name, new);
}

static bool print_transition(struct transition transition, struct error *err)
{
    transition.script.limit = 16 << 20;
    for (size_t i = 0; i < transition.new->count; i++)
        assign_if_touched(&transition, variable_name(transition.new->items[i]));
    for (size_t i = 0; i < transition.old->count + transition.base->count; i++) {
        const struct strings *old = transition.old;
        struct span name =
            variable_name(i < old->count ? old->items[i] : transition.base->items[i - old->count]);
        if (!variables_get(transition.new, name))
            assign_if_touched(&transition, name);
    }
    struct span script = buffer_span(&transition.script);
    bool is_printed =
        !transition.script.failed && fd_write_all(STDOUT_FILENO, script.data, script.length);
    buffer_clear(&transition.script);
    return is_printed || fail_errno(err, "cannot hand the variables to the shell");
}

bool reload_offer(const struct session_state *state, struct error *err)
{
    const char *changed = inputs_find_changed(&state->loaded.inputs);
    if (!changed)
        return true;
    notice("%s has changed; run `sandy-reload` to load the environment anew",
           path_relative_to(changed, state->directory));
    struct session_state offered = *state;
    offered.loaded.inputs = (struct strings){0};
    bool is_noted = inputs_add_anew(&offered.loaded.inputs, &state->loaded.inputs, err) &&
                    session_state_write(&offered, err);
    strings_clear(&offered.loaded.inputs);
    return is_noted;
}

bool reload_restore(const struct session_state *state, const struct strings *present,
                    const char *dialect, struct error *err)
{
    const struct strings *loaded = &state->loaded.variables;
    return print_transition((struct transition){&state->base, loaded, loaded, present,
                                                .is_fish = !strcmp(dialect, "fish")},
                            err);
}

bool reload_renew(struct session_state *state, const struct jail_settings *settings,
                  const struct strings *present, const char *dialect, struct error *err)
{
    struct load_order order = {settings, state->directory, &state->base, .renews = true,
                               .lifecycle.may_run_behind = true};
    AUTO_LOADED struct loaded old = state->loaded;
    state->loaded = (struct loaded){0};
    if (!load_environment(&order, &state->loaded)) {
        strings_clear(&state->loaded.variables);
        notice("this shell keeps the variables that it has");
        return (variables_copy(&state->loaded.variables, &old.variables) || fail_memory(err)) &&
               session_state_write(state, err);
    }
    return session_state_write(state, err) &&
           print_transition((struct transition){&state->base, &old.variables,
                                                &state->loaded.variables, present,
                                                .is_fish = !strcmp(dialect, "fish")},
                            err);
}
