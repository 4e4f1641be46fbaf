sandy_library(conf
    SOURCES
        admin_file.c admin_path.c admin_policy.c ceiling.c ceiling_keys.c network_ceiling.c strictness.c
        claude_permissions.c claude_settings.c name_pattern.c narrowing.c command_rule.c
        address_guard.c agents.c config.c document.c host.c json_keys.c json_option.c options.c
        no_proxy.c pac_setting.c
        parent_chain.c parent_url.c percent.c policy.c presets.c project.c project_trust.c
        relative_paths.c repository.c request_path.c request_policy.c request_rule.c rule.c rule_text.c
        ruleset.c sources.c srt.c srt_inspection.c values.c
        argument_mask.c record_scope.c
        auto_secrets.c known_tokens.c npmrc.c secret_names.c secret_signs.c stand_ins.c
    USES base llhttp PkgConfig::idn2 PkgConfig::jansson)
sandy_embed(conf presets.json)
