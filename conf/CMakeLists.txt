sandy_library(conf
    SOURCES
        parent_chain.c config.c document.c address_guard.c host.c json_keys.c options.c policy.c presets.c
        project.c request_path.c request_policy.c request_rule.c rule.c ruleset.c sources.c srt.c
        srt_inspection.c project_trust.c values.c
    USES base llhttp PkgConfig::idn2 PkgConfig::jansson)
sandy_embed(conf presets.json)
