/* Command rules as plain data, for init, which enforces them, and the file guard, which judges. */
#pragma once

#include "base/codec.h"

struct command_rule {
    char *text, *source;
    struct strings words; /* the first is a name, an absolute path, or a group */
};

struct command_list {
    struct command_rule *each;
    size_t count;
};

enum rules_owner {
    RULES_OF_JAIL,  /* only these can be lifted by an answer to --ask */
    RULES_OF_ADMIN, /* names are looked up in the system's folders, whatever PATH says */
    RULES_OF_CALL,
};

struct command_rules {
    enum rules_owner owner;
    bool lists_programs; /* nothing runs but what `allow` has, which may be nothing */
    struct command_list allow, deny;
};

/* Each must let a program run. A zeroed one is empty. */
struct command_sets {
    struct command_rules *each;
    size_t count;
};

/* Where names are looked up. It is fixed at launch, so that no command can choose it. */
struct command_search {
    struct strings folders; /* of PATH */
    struct strings stamps; /* for each: how the host had it at launch, if it is in the home layer */
};

/* NULL if memory ran out. It is valid until the next one is added. */
MUST_USE struct command_rules *command_sets_add(struct command_sets *sets, enum rules_owner owner);

/* Takes over `words`, also on failure. */
MUST_USE bool command_list_add(struct command_list *list, const char *text, const char *source,
                               struct strings *words);

bool command_sets_list_programs(const struct command_sets *sets);

/* What these read is a copy. Sets are appended. */
void command_sets_transfer(struct codec *codec, struct command_sets *sets);
void command_search_transfer(struct codec *codec, struct command_search *search);

void command_sets_clear(struct command_sets *sets);
void command_search_clear(struct command_search *search);
