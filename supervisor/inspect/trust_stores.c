#include "supervisor/inspect/trust_stores.h"

#include "base/child.h"
#include "base/fd.h"
#include "ca/kept_stores.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAKER_CPU_SECONDS = 10
};

/* What the maker sends before the image. */
struct report {
    uint32_t length; /* 0 if memory ran out */
    uint32_t may_be_kept;
};

/* After an allocation has failed, NSS may repeat a query for ever. */
static void limit_cpu_time(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_cur > MAKER_CPU_SECONDS)
        setrlimit(RLIMIT_CPU, &(struct rlimit){MAKER_CPU_SECONDS, MAKER_CPU_SECONDS});
}

static _Noreturn void be_maker(const struct store_sources *sources,
                               const struct authority *authority, int out)
{
    struct buffer made[STORE_COUNT] = {0};
    struct buffer image = {0};
    uint8_t key[DIGEST_BYTES];
    limit_cpu_time();
    bool has_key = kept_stores_key(sources, authority, key);
    bool is_complete = stores_make(made, authority_anchor(authority), sources);
    stores_image_write(made, key, &image);
    struct report report = {image.failed ? 0 : (uint32_t)buffer_length(&image),
                            has_key && is_complete};
    _exit(!fd_write_all(out, &report, sizeof report) ||
          !fd_write_all(out, buffer_span(&image).data, report.length));
}

/* In a child, so that NSS and its database are never loaded into the supervisor. */
static bool make(struct stores_image *image, const struct store_sources *sources,
                 const struct authority *authority, bool *may_be_kept, struct error *err)
{
    struct child maker;
    if (!child_fork(&maker))
        return fail_errno(err, "cannot prepare the CA");
    if (maker.pid == 0)
        be_maker(sources, authority, maker.pipe);
    struct report report = {0};
    bool has_reported = fd_read_exactly(maker.pipe, &report, sizeof report);
    if (has_reported && report.length && report.length <= MOST_IMAGE_BYTES)
        image->bytes = malloc(image->length = report.length);
    bool is_whole = image->bytes && fd_read_exactly(maker.pipe, image->bytes, image->length);
    is_whole &= child_finish(&maker);
    if (has_reported && !image->bytes)
        return fail_memory(err);
    *may_be_kept = report.may_be_kept;
    return (is_whole && stores_image_open(image)) ||
           fail(err, "cannot prepare the CA: the process for that has failed");
}

static bool load_or_make(struct stores_image *image, const struct store_sources *sources,
                         const struct authority *authority, const struct project *project,
                         struct error *err)
{
    uint8_t key[DIGEST_BYTES];
    if (kept_stores_key(sources, authority, key) &&
        kept_stores_load(image, project, key, authority))
        return true;
    bool may_be_kept = false;
    if (!make(image, sources, authority, &may_be_kept, err))
        return false;
    /* Not if a source has changed while it was read. */
    if (may_be_kept && kept_stores_key(sources, authority, key) &&
        !memcmp(key, image->key, sizeof key))
        kept_stores_save(image, project);
    return true;
}

bool trust_stores_get(struct stores_image *image, const struct authority *authority,
                      const struct config *config, const struct project *project, struct error *err)
{
    struct store_sources sources = {0};
    bool has_stores = stores_find_sources(&sources, config, project, err) &&
                      load_or_make(image, &sources, authority, project, err);
    bundle_clear(&sources.users);
    return has_stores;
}
