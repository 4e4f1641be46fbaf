#include "review/page/page.h"

#include "base/base64.h"
#include "base/digest.h"

#include <string.h>

#include "page_css.h"
#include "page_html.h"
#include "page_js.h"

#define EMBEDDED(name) ((struct span){(const char *)(name), sizeof(name)})

static void allow_by_hash(const char *directive, struct span content, struct buffer *out)
{
    uint8_t digest[DIGEST_BYTES];
    digest_bytes(&content, 1, digest);
    buffer_format(out, "; %s 'sha256-", directive);
    base64_encode((struct span){(const char *)digest, sizeof digest}, out);
    buffer_add_text(out, "'");
}

void page_write_policy(bool is_live, struct buffer *out)
{
    buffer_add_text(out, "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
                         "require-trusted-types-for 'script'");
    allow_by_hash("script-src", EMBEDDED(page_js), out);
    allow_by_hash("style-src", EMBEDDED(page_css), out);
    buffer_add_text(out, is_live ? "; connect-src 'self'" : "");
}

/* Copies the template up to a marker, and skips that. */
static void copy_until(struct span *template, const char *marker, struct buffer *out)
{
    const char *at = memmem(template->data, template->length, marker, strlen(marker));
    size_t length = at ? (size_t)(at - template->data) : template->length;
    buffer_add(out, template->data, length);
    *template = span_from(*template, length + strlen(marker));
}

/* Only '<' can end a script element, and in JSON it occurs only inside strings. */
static void add_inside_script(struct span json, struct buffer *out)
{
    while (json.length) {
        const char *bracket = memchr(json.data, '<', json.length);
        size_t plain = bracket ? (size_t)(bracket - json.data) : json.length;
        buffer_add(out, json.data, plain);
        buffer_add_text(out, bracket ? "\\u003c" : "");
        json = span_from(json, plain + 1);
    }
}

void page_write(struct span data, struct buffer *out)
{
    struct span template = EMBEDDED(page_html);
    copy_until(&template, "@POLICY@", out);
    page_write_policy(!data.length, out);
    copy_until(&template, "@STYLE@", out);
    buffer_add_span(out, EMBEDDED(page_css));
    copy_until(&template, "@DATA@", out);
    add_inside_script(data, out);
    copy_until(&template, "@SCRIPT@", out);
    buffer_add_span(out, EMBEDDED(page_js));
    buffer_add_span(out, template);
}
