/* Makes a copy of a file of settings that holds no secret. All are pure functions of bytes. */
#pragma once

#include "base/buffer.h"
#include "conf/config.h"
#include "conf/secret_signs.h"

struct redaction {
    const struct stand_ins *stand_ins; /* already in the place of their values */
    const struct config *config;       /* says which variables the jail gets */
    bool removes_secrets;              /* and comments, where old ones are often kept */
    bool is_properties;                /* Java's, where a '!' starts a comment too */
    size_t removed;                    /* counts the secrets */
    struct buffer out;
};

/* Lines of keys and values: INI, git's configuration, TOML, YAML, Java's properties. */
void redact_settings(struct redaction *redaction, struct span text);

void redact_xml(struct redaction *redaction, struct span text);

/*
 * For the Bourne shells, csh and fish; the result has the same structure. Even without
 * `removes_secrets`, whatever is assigned to a variable that has a stand-in becomes that.
 */
void redact_shell(struct redaction *redaction, struct span text);

/* For the three above: adds `text`, with every sign of a secret cut out. */
void redact_text(struct redaction *redaction, struct span text, bool expands);

/* Splits a line of settings. The value has no quotes around it. */
void redact_split_setting(struct span line, struct span *key, struct span *value);

struct span redact_unquote(struct span value);

/* The line up to a comment, which starts at a '#' or ';' after a space. */
struct span redact_without_comment(struct span line);
