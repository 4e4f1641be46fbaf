#include "review/page/process_tree.h"

#include "base/list.h"
#include "review/page/page_json.h"
#include "review/page/samples.h"

#include <string.h>

enum {
    MOST_NODES = 4000,
    MOST_PIDS = 50000,
    MOST_BYTES = 6 << 20,
    MAP_NODE_BYTES = 64,
};

static const enum field key_fields[] = {FIELD_VERDICT, FIELD_EXE, FIELD_PATH, FIELD_ARGS,
                                        FIELD_CALL};

struct process_node {
    size_t number, parent; /* from 1; 0 for a root */
    uint64_t times, pid;   /* the first one's */
    struct samples reached, refused;
    char values[]; /* the parent and the key fields, as page_key_add writes them */
};

static struct process_node *node_of(const struct process_tree *tree, const struct record *record,
                                    enum field pid)
{
    return record->of[pid].length ? map_get(&tree->by_pid, record->of[pid]) : NULL;
}

static struct process_node *add_node(struct process_tree *tree, struct span key)
{
    struct process_node **nodes =
        array_grow(tree->nodes, tree->count, sizeof(struct process_node *));
    tree->nodes = nodes ? nodes : tree->nodes;
    struct process_node *node = nodes ? calloc(1, sizeof *node + key.length + 1) : NULL;
    if (!node || !map_add(&tree->by_key, key, node)) {
        free(node);
        return NULL;
    }
    memcpy(node->values, key.data, key.length);
    nodes[tree->count++] = node;
    node->number = tree->count;
    tree->bytes += sizeof *node + 2 * key.length + MAP_NODE_BYTES;
    return node;
}

/* A pid that has no node is forgotten, so that its children get no wrong parent. */
static bool assign_pid(struct process_tree *tree, const struct record *record,
                       struct process_node *node)
{
    struct span pid = record->of[FIELD_PID];
    bool is_known = node_of(tree, record, FIELD_PID);
    if (is_known)
        map_remove(&tree->by_pid, pid);
    if (!node || !record_number(record, FIELD_PID) || tree->by_pid.count >= MOST_PIDS)
        return true;
    tree->bytes += is_known ? 0 : MAP_NODE_BYTES;
    return map_add(&tree->by_pid, pid, node);
}

static bool add_program(struct process_tree *tree, const struct record *record, struct buffer *key)
{
    bool is_refused = record->verdict == VERDICT_DENY;
    const struct process_node *parent =
        record_is(record, FIELD_OP, "replace") ? node_of(tree, record, FIELD_PID) : NULL;
    parent = parent ? parent : node_of(tree, record, FIELD_PPID);
    key->end = key->start;
    buffer_add_decimal(key, parent ? parent->number : 0);
    buffer_add_text(key, record->of[FIELD_PID].length ? "\n" : " folded\n");
    for (size_t i = 0; i < COUNT_OF(key_fields); i++)
        page_key_add(key, record->of[key_fields[i]]);
    struct process_node *node = map_get(&tree->by_key, buffer_span(key));
    if (!node && tree->count < MOST_NODES && tree->bytes < MOST_BYTES) {
        if (key->failed || !(node = add_node(tree, buffer_span(key))))
            return false;
        node->parent = parent ? parent->number : 0;
        node->pid = record_number(record, FIELD_PID);
    }
    *(node ? &node->times : &tree->unlisted) += record_weight(record);
    return is_refused || assign_pid(tree, record, node);
}

bool process_tree_add(struct process_tree *tree, const struct record *record,
                      struct buffer *scratch)
{
    if (record_is(record, FIELD_KIND, "exec"))
        return add_program(tree, record, scratch);
    bool is_refused = record->verdict == VERDICT_DENY;
    if (!tree->count || !record->of[FIELD_HOST].length ||
        !(is_refused || record_is(record, FIELD_OP, "open")))
        return true;
    struct process_node *node =
        node_of(tree, record, record->of[FIELD_PPID].length ? FIELD_PPID : FIELD_PID);
    return !node || samples_add(is_refused ? &node->refused : &node->reached,
                                record->of[FIELD_HOST], &tree->bytes);
}

static void write_node(const struct process_node *node, struct buffer *out)
{
    struct span values = span_of(node->values);
    page_key_take(&values);
    page_json_open_item(out, "{\"number\":");
    buffer_add_decimal(out, node->number);
    json_add_number(out, "parent", node->parent);
    json_add_number(out, "times", node->times);
    json_add_number(out, "pid", node->pid);
    for (size_t i = 0; i < COUNT_OF(key_fields); i++)
        page_json_add_value(out, field_names[key_fields[i]], page_key_take(&values));
    samples_write(&node->reached, "reached", out);
    samples_write(&node->refused, "refused", out);
    buffer_add_text(out, "}");
}

void process_tree_write(const struct process_tree *tree, struct buffer *out)
{
    buffer_add_text(out, ",\"processes\":{\"nodes\":[");
    for (size_t i = 0; i < tree->count; i++)
        write_node(tree->nodes[i], out);
    buffer_add_text(out, "]");
    json_add_number(out, "unlisted", tree->unlisted);
    buffer_add_text(out, "}");
}

static void free_node(void *value)
{
    struct process_node *node = value;
    samples_clear(&node->reached);
    samples_clear(&node->refused);
    free(node);
}

void process_tree_clear(struct process_tree *tree)
{
    map_clear(&tree->by_pid, NULL);
    map_clear(&tree->by_key, free_node);
    free(tree->nodes);
}
