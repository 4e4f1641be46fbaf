#include "environment/nix_store.h"

#include "base/system.h"
#include "environment/tool.h"
#include "environment/variables.h"
#include "files/entered.h"

#include <string.h>

#include "import_host_store_sh.h"

#define STORE "local?state=" ENTERED_NIX_STATE "&log=" ENTERED_NIX_STATE "/log"

/* The jail is the sandbox. Nix's own would need namespaces, and its build users need root. */
static const char own_store_settings[] = "store = " STORE "\n"
                                         "sandbox = false\n"
                                         "build-users-group =\n"
                                         "auto-optimise-store = false\n"
                                         "min-free = 0\n";

bool nix_store_is_own(void)
{
    return access(ENTERED_NIX_STATE, F_OK) == 0;
}

bool nix_store_add_variables(struct strings *variables, const char *channels)
{
    const char *users = variables_get(variables, span_of("NIX_CONFIG"));
    AUTO_FREE char *settings =
        text_new("%s\nextra-experimental-features = nix-command flakes\n%s", users ? users : "",
                 nix_store_is_own() ? own_store_settings : "");
    return settings && variables_set(variables, span_of("NIX_CONFIG"), settings) &&
           (!nix_store_is_own() || variables_set(variables, span_of("NIX_REMOTE"), STORE)) &&
           (!channels || variables_get(variables, span_of("NIX_PATH")) ||
            variables_set(variables, span_of("NIX_PATH"), channels));
}

void nix_store_import_host(const struct strings *variables)
{
    if (access(ENTERED_HOST_NIX_DATABASE "/db.sqlite", F_OK) < 0)
        return;
    struct error err = {.text = "out of memory"};
    AUTO_FREE char *script =
        strndup((const char *)import_host_store_sh, sizeof import_host_store_sh);
    if (!script ||
        !tool_run((struct tool){"/", variables,
                                .words = TOOL_WORDS("/bin/sh", "-c", script, "sh",
                                                    ENTERED_HOST_NIX_DATABASE, ENTERED_NIX_STATE)},
                  &err))
        notice("cannot tell Nix what the host's store has (%s)\n"
               "  It may fail on paths that are there already.",
               err.text);
}
