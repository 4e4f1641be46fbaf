sandy_library(ca
    SOURCES authority.c bundle.c ca_source.c certificate.c errors.c ca_trust.c java_store.c
        stores.c ${system}/nss_store.c
    USES base conf OpenSSL::SSL ${CMAKE_DL_LIBS})

if(NOT APPLE)
    # Only the headers: the library is loaded where it is installed, as it is wherever Chromium is.
    pkg_check_modules(nss REQUIRED nss)
    target_include_directories(ca SYSTEM PRIVATE ${nss_INCLUDE_DIRS})
endif()
