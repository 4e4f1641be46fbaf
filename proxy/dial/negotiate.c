#include "proxy/dial/negotiate.h"
#include "proxy/dial/ticket_cache.h"

#include <dlfcn.h>
#include <gssapi/gssapi.h>
#include <string.h>

struct library {
    __typeof__(gss_import_name) *import_name;
    __typeof__(gss_init_sec_context) *init_sec_context;
    __typeof__(gss_display_status) *display_status;
    __typeof__(gss_release_buffer) *release_buffer;
    __typeof__(gss_release_name) *release_name;
    __typeof__(gss_delete_sec_context) *delete_sec_context;
    OM_uint32 (*ccache_name)(OM_uint32 *minor, const char *name, const char **old_name);
};

static bool find(void *handle, const char *name, void *function)
{
    void *symbol = dlsym(handle, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* Few need it, so it is neither a dependency nor a cost at start-up. It stays loaded. */
static bool load(struct library *gss, struct error *err)
{
    /* MIT's, Heimdal's, and that of macOS. */
    static const char *const names[] = {"libgssapi_krb5.so.2", "libgssapi.so.3",
                                        "/System/Library/Frameworks/GSS.framework/GSS"};
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT_OF(names); i++)
        handle = dlopen(names[i], RTLD_NOW);
    if (handle && find(handle, "gss_import_name", &gss->import_name) &&
        find(handle, "gss_init_sec_context", &gss->init_sec_context) &&
        find(handle, "gss_display_status", &gss->display_status) &&
        find(handle, "gss_release_buffer", &gss->release_buffer) &&
        find(handle, "gss_release_name", &gss->release_name) &&
        find(handle, "gss_delete_sec_context", &gss->delete_sec_context) &&
        find(handle, "gss_krb5_ccache_name", &gss->ccache_name))
        return true;
    return fail(err, "no GSSAPI library is installed (on Debian: libgssapi-krb5-2)");
}

static void explain(const struct library *gss, OM_uint32 major, OM_uint32 minor, struct error *err)
{
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    OM_uint32 ignored;
    gss->display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                        GSS_C_NO_OID, &(OM_uint32){0}, &text);
    error_set(err, "%.*s; does `klist` show a ticket?", (int)text.length,
              text.value ? (const char *)text.value : "");
    gss->release_buffer(&ignored, &text);
}

static void choose_tickets(const struct library *gss)
{
    OM_uint32 ignored;
    const char *name = NULL;
    char copy[TICKET_CACHE_NAME_SIZE];
    gss->ccache_name(&ignored, NULL,
                     NULL); /* back to the user's own, whose name the next call gives */
    if (!GSS_ERROR(gss->ccache_name(&ignored, NULL, &name)) && name &&
        ticket_cache_find_copy(name, copy))
        gss->ccache_name(&ignored, copy, NULL);
}

void negotiate_make_token(void *data)
{
    static uint8_t host_based_oid[] = {0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 1, 4};
    static uint8_t spnego_oid[] = {0x2b, 6, 1, 5, 5, 2};
    gss_OID_desc host_based = {sizeof host_based_oid, host_based_oid};
    gss_OID_desc spnego = {sizeof spnego_oid, spnego_oid};

    struct negotiation *negotiation = data;
    struct library gss;
    if (!load(&gss, &negotiation->error))
        return;
    choose_tickets(&gss);
    char service[sizeof "HTTP@" + HOST_NAME_SIZE];
    text_format(service, sizeof service, "HTTP@%s", negotiation->host);
    gss_name_t name = GSS_C_NO_NAME;
    gss_ctx_id_t context = GSS_C_NO_CONTEXT;
    gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor;
    OM_uint32 major =
        gss.import_name(&minor, &(gss_buffer_desc){strlen(service), service}, &host_based, &name);
    if (!GSS_ERROR(major))
        major = gss.init_sec_context(&minor, GSS_C_NO_CREDENTIAL, &context, name, &spnego, 0, 0,
                                     GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, NULL, &token, NULL,
                                     NULL);
    if (GSS_ERROR(major)) {
        explain(&gss, major, minor, &negotiation->error);
    } else if (!token.length || token.length > sizeof negotiation->token) {
        error_set(&negotiation->error, "the ticket has an impossible size");
    } else {
        memcpy(negotiation->token, token.value, token.length);
        negotiation->token_length = token.length;
    }
    gss.release_buffer(&minor, &token);
    gss.delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
    gss.release_name(&minor, &name);
}
