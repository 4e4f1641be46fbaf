sandy_library(files
    SOURCES
        admin_paths.c devices.c entered.c file_inputs.c file_plan.c file_plan_codec.c file_planner.c
        given_paths.c glob_walk.c gpg_agent.c hidden_tracked.c inspection_files.c level.c listed_grants.c
        mount_point_names.c narrowed.c path_glob.c protected_names.c protected_view.c protection.c
        protection_search.c search_path.c sockets.c ssh_keys.c system_files.c view.c view_codec.c
        no_watch.c view_links.c violations.c
        agent/changes.c agent/copy.c agent/hidden.c agent/import.c agent/json_edit.c agent/login.c
        agent/plan.c agent/planner.c agent/run.c agent/sources.c agent/store.c
        apply/apply_changes.c apply/baseline.c apply/changes.c apply/commit_groups.c
        apply/conflicts.c apply/fingerprint.c apply/host_listing.c apply/host_state.c
        apply/snapshot.c apply/staging.c
        folder_cache/cache.c folder_cache/check.c folder_cache/records.c
        git/checkout_removal.c git/config.c git/config_edits.c git/entries.c git/former_remotes.c
        git/history.c git/index.c git/keys.c git/layout.c git/merge.c git/objects.c git/pack.c
        git/path.c git/prior_commits.c git/repository.c git/repository_parts.c
        held/excludes.c held/exit.c held/git.c held/host.c held/index.c held/link_targets.c
        held/passing.c held/paths.c held/placing.c held/run.c held/staged.c held/store.c held/sync.c
        held/view.c held/warning.c
        layer/groups.c layer/home_entries.c layer/home_layer.c layer/layer.c layer/mark.c
        layer/merge.c layer/outdated.c layer/removable.c layer/run_layers.c
        programs/allowed.c programs/lookup.c programs/rules.c programs/start.c
        secrets/agent_secrets.c secrets/credential_names.c secrets/credentials.c
        secrets/private_home.c secrets/redact.c secrets/redact_shell.c secrets/redact_xml.c
        secrets/settings_copies.c secrets/settings_files.c secrets/shell_paths.c
        sweep/absent_names.c sweep/asked_names.c sweep/authorship.c sweep/awaited_changes.c
        sweep/entry.c sweep/hook_targets.c sweep/open_trees.c sweep/quarantine.c sweep/repository.c
        sweep/run_check.c sweep/sweep.c
    USES audit base ca conf PkgConfig::zlib)
