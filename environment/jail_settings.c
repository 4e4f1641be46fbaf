#include "environment/jail_settings.h"

#include "base/system.h"
#include "environment/list_file.h"
#include "environment/variables.h"
#include "files/entered.h"

#define FILE_NAME "settings"

enum {
    SINGLE_VALUES = 5 /* the tools follow */
};

bool jail_settings_write(const struct jail_settings *settings, int shared_folder, struct error *err)
{
    const char *const values[SINGLE_VALUES + 1] = {settings->name, settings->workspace,
                                                   settings->choice, settings->nix_channels,
                                                   settings->uses_nix ? "nix" : ""};
    AUTO_STRINGS struct strings items = {0};
    return (strings_add_all(&items, values) && variables_copy(&items, &settings->tools) &&
            list_file_write(shared_folder, FILE_NAME, &items)) ||
           fail_errno(err, "cannot write the jail's settings");
}

bool jail_settings_read(struct jail_settings *settings, struct error *err)
{
    struct strings *storage = &settings->storage;
    *settings = (struct jail_settings){0};
    if (!list_file_read(AT_FDCWD, ENTERED_SHARED "/" FILE_NAME, storage) ||
        storage->count < SINGLE_VALUES)
        return fail(err, "%s is missing or damaged; stop the jail, and enter again",
                    ENTERED_SHARED "/" FILE_NAME);
    char **items = storage->items;
    *settings = (struct jail_settings){
        items[0], items[1],    items[2],
        items[3], items[4][0], {items + SINGLE_VALUES, storage->count - SINGLE_VALUES},
        *storage};
    return true;
}
