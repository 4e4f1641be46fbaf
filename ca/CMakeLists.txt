sandy_library(ca
    SOURCES trust.c
    USES base OpenSSL::SSL)
