add_executable(filter_compiler linux/filter_compiler.c)
target_link_libraries(filter_compiler PRIVATE base PkgConfig::seccomp warnings)
target_include_directories(filter_compiler PRIVATE ${PROJECT_BINARY_DIR}/include/supervisor)
add_custom_command(OUTPUT seccomp_filters.h
    COMMAND filter_compiler seccomp_filters.h DEPENDS filter_compiler)

sandy_library(supervisor
    SOURCES
        environment.c host_socket.c introduction.c plan.c ports.c run.c service.c standalone.c view.c
        control/live.c control/server.c control/socket.c
        files/aside.c files/backstop.c files/baseline.c files/changes.c files/expand.c
        files/file_plan.c files/git_config.c files/git_layout.c files/layer.c files/level.c
        files/protection.c files/sockets.c files/sweep.c files/system_files.c files/trust_files.c
        files/violations.c
        inspect/ca_source.c inspect/inspection.c inspect/secret_source.c inspect/stores.c
        linux/advice.c linux/capture.c linux/cgroup.c linux/channel.c linux/confine.c linux/covers.c
        linux/guest.c linux/init.c linux/jail.c linux/job.c linux/keeper.c linux/landlock.c
        linux/mount_api.c linux/mounts.c linux/netlink.c linux/network.c linux/overlay.c
        linux/owners.c linux/pump.c linux/resources.c linux/standard_streams.c
        linux/system_mounts.c linux/witness.c linux/workload.c seccomp_filters.h
    USES audit base ca conf proxy PkgConfig::mnl)
target_include_directories(supervisor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
