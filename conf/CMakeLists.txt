sandy_library(conf
    SOURCES chain.c config.c guard.c host.c options.c policy.c project.c rule.c ruleset.c values.c
    USES base PkgConfig::idn2 OpenSSL::Crypto)
