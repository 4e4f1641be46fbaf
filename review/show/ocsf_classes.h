/* Which OCSF class and activity a record has, and the attributes that only that class has. */
#pragma once

#include "review/show/runs.h"

enum {
    OCSF_OTHER = 99
};

struct ocsf_source {
    const struct record *record;
    const struct run *run; /* NULL if the record names none */
};

struct ocsf_activity {
    enum field field;
    const char *value; /* NULL matches any, and ends the list */
    unsigned id;
    const char *name;
};

struct ocsf_class {
    unsigned uid; /* its thousands are the category */
    const char *name, *category;
    const struct ocsf_activity *activities;
    void (*write)(struct ocsf_source source, struct buffer *out); /* may be NULL */
};

const struct ocsf_class *ocsf_class_of(const struct record *record);
const struct ocsf_activity *ocsf_activity_of(const struct ocsf_class *class,
                                             const struct record *record);

/* Appends `process`, with the record's pid and program. */
void ocsf_write_process(const struct record *record, struct buffer *out);

/* Appends the jail as an endpoint or a device. */
void ocsf_write_jail(const char *key, struct ocsf_source source, struct buffer *out);
