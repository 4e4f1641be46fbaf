file(READ presets.json presets HEX)
string(REGEX REPLACE "(..)" "0x\\1," presets "${presets}")
file(CONFIGURE OUTPUT presets_data.h
    CONTENT "static const unsigned char presets_data[] = {${presets}};\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets.json)

sandy_library(conf
    SOURCES
        chain.c config.c digest.c document.c guard.c host.c json_keys.c options.c policy.c presets.c
        project.c request_path.c request_policy.c request_rule.c rule.c ruleset.c sources.c srt.c
        srt_inspection.c trust.c values.c
    USES base llhttp PkgConfig::idn2 PkgConfig::jansson OpenSSL::Crypto)
target_include_directories(conf PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
