sandy_library(ca
    SOURCES authority.c bundle.c ca_source.c certificate.c errors.c java_store.c nss_store.c
        stores.c ca_trust.c
    USES base conf OpenSSL::SSL ${CMAKE_DL_LIBS})
