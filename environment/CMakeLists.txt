sandy_library(environment
    SOURCES
        branch_trees.c cache.c detect.c inputs.c jail_settings.c list_file.c load.c nix_store.c tool.c variables.c
        devcontainer/expand.c devcontainer/file.c devcontainer/lifecycle.c devcontainer/provider.c
        providers/changes.c providers/devenv.c providers/direnv.c providers/nix.c providers/nix_command.c
        providers/nix_inputs.c providers/tools.c
        session/first.c session/reload.c session/shell.c session/ssh_server.c session/state.c session/steps.c
    USES jail)
sandy_embed(environment import_host_store.sh session/start.bash session/start.fish session/start.zshenv session/start.zshrc)
