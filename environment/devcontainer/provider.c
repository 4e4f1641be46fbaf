/* devcontainer.json. The result is the file as plain JSON. */
#include "environment/provider.h"

#include "environment/devcontainer/expand.h"
#include "environment/devcontainer/file.h"
#include "environment/inputs.h"
#include "environment/variables.h"

#include <string.h>

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    if (!inputs_add(&evaluation->inputs, evaluation->folder, span_of(evaluation->source), err))
        return false;
    json_auto_t *file = devcontainer_read(evaluation->folder, evaluation->source, err);
    return file &&
           (strings_adopt(&evaluation->result, json_dumps(file, JSON_COMPACT)) || fail_memory(err));
}

static bool set_one(const struct devcontainer_scope *scope, const char *name, json_t *value,
                    struct strings *variables)
{
    if (json_is_null(value)) {
        variables_unset(variables, span_of(name));
        return true;
    }
    AUTO_FREE char *text = json_is_string(value)
                               ? devcontainer_expand(scope, json_string_value(value))
                               : json_dumps(value, JSON_ENCODE_ANY);
    return text && variables_set(variables, span_of(name), text);
}

static bool set_all(const struct devcontainer_scope *scope, json_t *object,
                    struct strings *variables, struct error *err)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        if (!name[0] || strchr(name, '='))
            return fail(err, "'%s' cannot be the name of a variable", name);
        if (!set_one(scope, name, json_object_iter_value(at), variables))
            return fail(err, "the value of %s is too long", name);
    }
    return true;
}

static bool activate(const struct evaluation *evaluation, struct strings *variables,
                     struct error *err)
{
    const char *text = evaluation->result.count ? evaluation->result.items[0] : "";
    json_auto_t *file = devcontainer_parse(evaluation->source, span_of(text), err);
    AUTO_STRINGS struct strings container = {0};
    struct devcontainer_scope scope = {evaluation->folder, evaluation->variables,
                                       evaluation->variables};
    if (!file || !set_all(&scope, json_object_get(file, "containerEnv"), variables, err))
        return false;
    scope.container = &container;
    return (variables_copy(&container, variables) || fail_memory(err)) &&
           set_all(&scope, json_object_get(file, "remoteEnv"), variables, err);
}

const struct provider provider_devcontainer = {"devcontainer", NULL, false, evaluate, activate};
