#include "cli/confirm.h"

#include <stdio.h>
#include <unistd.h>

/* Byte by byte, so that what is typed after the answer stays for the command. */
static bool read_yes(void)
{
    char first = 0;
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
        first = (char)(first ? first : byte);
    return first == 'y' || first == 'Y';
}

bool confirm(const char *question, bool said_yes, struct error *err)
{
    if (said_yes)
        return true;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return fail(err, "there is no terminal to ask \"%s\" on; give --yes", question);
    fprintf(stderr, "%s [y/N] ", question);
    return read_yes() || fail(err, "nothing was changed");
}

bool confirm_trust(const struct project_settings *settings, const struct project *project,
                   bool said_yes, struct error *err)
{
    AUTO_BUFFER struct buffer grants = {0};
    project_settings_describe(settings, &grants);
    if (grants.failed)
        return fail_memory(err);
    notice("this project's %s asks for:", settings->name);
    fwrite(buffer_span(&grants).data, 1, buffer_length(&grants), stderr);
    return confirm("Trust it?", said_yes, err) && project_settings_approve(settings, project, err);
}
