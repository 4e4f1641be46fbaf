#include "environment/devcontainer/expand.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/path.h"
#include "environment/variables.h"

#include <string.h>

/* `argument` is NAME or NAME:DEFAULT. */
static void add_variable(const struct strings *variables, struct span argument, struct buffer *out)
{
    struct span name = {argument.data, span_find(argument, ":")};
    const char *value = variables_get(variables, name);
    buffer_add_span(out, value ? span_of(value) : span_from(argument, name.length + 1));
}

static bool add_value(const struct devcontainer_scope *scope, struct span inside,
                      struct buffer *out)
{
    struct span kind = {inside.data, span_find(inside, ":")};
    struct span argument = span_from(inside, kind.length + 1);
    char digest[DIGEST_TEXT_SIZE];
    if (argument.length && (span_equals(kind, "localEnv") || span_equals(kind, "env"))) {
        add_variable(scope->local, argument, out);
    } else if (argument.length && span_equals(kind, "containerEnv")) {
        add_variable(scope->container, argument, out);
    } else if (span_equals(inside, "localWorkspaceFolder") ||
               span_equals(inside, "containerWorkspaceFolder")) {
        buffer_add_text(out, scope->folder);
    } else if (span_equals(inside, "localWorkspaceFolderBasename") ||
               span_equals(inside, "containerWorkspaceFolderBasename")) {
        buffer_add_text(out, path_basename(scope->folder));
    } else if (span_equals(inside, "devcontainerId")) {
        digest_text((const struct span[]){span_of(scope->folder)}, 1, digest);
        buffer_format(out, "%.52s", digest);
    } else {
        return false;
    }
    return true;
}

char *devcontainer_expand(const struct devcontainer_scope *scope, const char *text)
{
    AUTO_BUFFER struct buffer out = {.limit = 4 << 20};
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        buffer_add(&out, text, (size_t)(start - text));
        if (!add_value(scope, (struct span){start + 2, (size_t)(end - start) - 2}, &out))
            buffer_add(&out, start, (size_t)(end - start) + 1);
    }
    struct span done = buffer_span(&out);
    return out.failed ? NULL : text_new("%.*s%s", (int)done.length, done.data, text);
}
