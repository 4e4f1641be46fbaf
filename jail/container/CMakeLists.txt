# Linux only: the container must share the supervisor's kernel.
target_sources(init_code PRIVATE
    setup.c init/checks.c init/cover_watch.c init/engine_limits.c init/entry.c
    ../linux/notify/mount_table.c)
target_sources(linux_backend PRIVATE
    arguments.c backend.c engine.c image_files.c launcher.c mounts.c run_folder.c runner.c
    terminal_relay.c)
