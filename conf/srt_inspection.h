/* Loaders for the keys of sandbox-runtime that concern inspection, requests and credentials. */
#pragma once

#include "conf/srt_key.h"

srt_loader srt_load_tls, srt_load_host_match, srt_load_ambiguity, srt_load_request_rules,
    srt_load_credentials;
