/* Which CA inspects: the one that the options name, else the lasting one, else one for the run. */
#pragma once

#include "ca/authority.h"
#include "conf/config.h"
#include "conf/project.h"

struct ca_files {
    char certificate[PATH_MAX], key[PATH_MAX];
};

/* Where `ca init` keeps the lasting CA. */
MUST_USE bool ca_source_lasting(const struct project *project, struct ca_files *files,
                                struct error *err);

MUST_USE struct authority *ca_source_read(const struct ca_files *files, struct error *err);

/* Unless `may_generate`, it is an error if there is no CA in a file. */
MUST_USE struct authority *ca_source_load(const struct config *config,
                                          const struct project *project, bool may_generate,
                                          struct error *err);

/* The files of --upstream-ca and its kin, as absolute paths. */
MUST_USE bool ca_source_list_trusted(const struct config *config, const struct project *project,
                                     struct strings *paths, struct error *err);
