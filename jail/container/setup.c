#include "jail/container/setup.h"

#include <string.h>

bool setup_add_mount(struct container_setup *setup, const char *source, const char *target,
                     struct mount_facts facts)
{
    struct container_mount *mounts = array_grow(setup->mounts, setup->mount_count, sizeof *mounts);
    if (!mounts)
        return false;
    setup->mounts = mounts;
    struct container_mount *added = &mounts[setup->mount_count++];
    *added = (struct container_mount){strdup(source), strdup(target), facts};
    return added->source && added->target;
}

void setup_transfer(struct codec *codec, struct container_setup *setup)
{
    size_t count = setup->mount_count;
    CODEC_VALUE(codec, setup->values);
    CODEC_VALUE(codec, count);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        struct container_mount mount =
            codec->is_reading ? (struct container_mount){0} : setup->mounts[i];
        const char *source = mount.source;
        const char *target = mount.target;
        codec_text(codec, &source);
        codec_text(codec, &target);
        CODEC_VALUE(codec, mount.facts);
        if (codec->is_reading)
            codec->failed |=
                !source || !target || !setup_add_mount(setup, source, target, mount.facts);
    }
}

void orders_transfer(struct codec *codec, struct container_orders *orders)
{
    codec_text(codec, &orders->engine);
    codec_text(codec, &orders->backend);
    codec_text(codec, &orders->image);
    codec_text(codec, &orders->folder);
    codec_text(codec, &orders->host_name);
    codec_strings(codec, &orders->environment);
    setup_transfer(codec, &orders->setup);
}

void setup_clear(struct container_setup *setup)
{
    for (size_t i = 0; i < setup->mount_count; i++) {
        free(setup->mounts[i].source);
        free(setup->mounts[i].target);
    }
    free(setup->mounts);
    *setup = (struct container_setup){0};
}
