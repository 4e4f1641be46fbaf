add_executable(filter_compiler filter_compiler.c)
target_link_libraries(filter_compiler PRIVATE PkgConfig::seccomp warnings)
target_include_directories(filter_compiler PRIVATE
    ${PROJECT_BINARY_DIR}/include/base ${PROJECT_BINARY_DIR}/include/jail)
add_custom_command(OUTPUT seccomp_filters.h
    COMMAND filter_compiler seccomp_filters.h DEPENDS filter_compiler)

add_library(linux_backend OBJECT
    backend.c
    cgroup.c channel.c confine.c control_transport.c jail.c job.c landlock.c namespace_advice.c
    probe.c resources.c standard_streams.c stream_relay.c write_notify.c
    init/capture.c init/covers.c init/exec_command.c init/init.c init/mount_api.c init/mounts.c
    init/netlink.c init/network.c init/overlay.c init/remount_watch.c init/socket_owner.c
    init/system_mounts.c init/workload.c
    ../../proxy/linux/platform.c seccomp_filters.h)
target_link_libraries(linux_backend PUBLIC jail PkgConfig::mnl PRIVATE warnings)
target_include_directories(linux_backend PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
