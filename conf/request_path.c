#include "conf/request_path.h"

#include "conf/percent.h"

#include <ctype.h>
#include <string.h>

enum {
    STEP_STAR = 256,
    STEP_TWO_STARS,
};

static const char *byte_problem(int byte, bool was_escaped)
{
    if (byte < 0)
        return "a bad % escape";
    if (byte < ' ' || byte == 0x7f)
        return "a control character";
    if (byte == '\\' || (byte == '/' && was_escaped))
        return "a backslash or an encoded slash";
    return strchr(";?#", byte) ? "a ';', '?' or '#'" : NULL;
}

/* Windows servers drop dots and spaces at the end of a segment, which makes ".. " a step up. */
static const char *segment_problem(struct span segment, bool is_last)
{
    if (!segment.length)
        return is_last ? NULL : "an empty segment";
    char last = segment.data[segment.length - 1];
    if (last == '.' || last == ' ')
        return "a dot segment, or one that ends in a dot or space";
    for (size_t width; segment.length; segment = span_from(segment, width)) {
        if (percent_escaped_byte(segment) >= 0)
            return "a character that is encoded twice";
        if (!(width = utf8_decode(segment, &(uint32_t){0})))
            return "invalid UTF-8";
    }
    return NULL;
}

const char *request_path_decode(struct span path, char *out, size_t *length)
{
    if (!span_starts_nocase(path, "/"))
        return "no slash at its start";
    const char *problem = NULL;
    size_t segment_at = 1;
    for (*length = 0; path.length && !problem;) {
        bool is_escaped = path.data[0] == '%';
        int byte = is_escaped ? percent_escaped_byte(path) : (uint8_t)path.data[0];
        path = span_from(path, is_escaped ? 3 : 1);
        problem = byte_problem(byte, is_escaped);
        if (!problem && byte == '/' && *length) {
            problem = segment_problem((struct span){out + segment_at, *length - segment_at}, false);
            segment_at = *length + 1;
        }
        out[(*length)++] = (char)byte;
    }
    return problem ? problem
                   : segment_problem((struct span){out + segment_at, *length - segment_at}, true);
}

bool path_pattern_parse(struct span text, struct path_pattern *pattern, struct error *err)
{
    char decoded[PATH_PATTERN_MOST_STEPS] = "";
    if (text.length > sizeof decoded)
        return fail(err, "the path is longer than %zu bytes", sizeof decoded);
    if (span_find(text, "?") < text.length)
        return fail(err, "a rule judges the path, never the query");
    const char *problem = request_path_decode(text, decoded, &(size_t){0});
    if (problem)
        return fail(err, "no request would match, since the path has %s", problem);
    for (pattern->count = 0; text.length;) {
        bool is_escaped = text.data[0] == '%';
        int step = span_starts_nocase(text, "**") ? STEP_TWO_STARS
                   : text.data[0] == '*'          ? STEP_STAR
                   : is_escaped                   ? percent_escaped_byte(text)
                                                  : (uint8_t)text.data[0];
        pattern->steps[pattern->count++] = (uint16_t)step;
        text = span_from(text, is_escaped ? 3 : step == STEP_TWO_STARS ? 2 : 1);
    }
    return true;
}

/* The steps of the pattern that the path so far can reach. Tracking all keeps the work linear. */
struct positions {
    bool at[PATH_PATTERN_MOST_STEPS + 1];
};

/* A wildcard may match nothing. A slash and two stars may too, if they make a whole segment. */
static void add_skips(const struct path_pattern *pattern, struct positions *positions)
{
    const uint16_t *steps = pattern->steps;
    for (size_t i = 0; i < pattern->count; i++) {
        if (!positions->at[i])
            continue;
        positions->at[i + 1] |= steps[i] >= STEP_STAR;
        if (steps[i] == '/' && i + 1 < pattern->count && steps[i + 1] == STEP_TWO_STARS &&
            (i + 2 == pattern->count || steps[i + 2] == '/'))
            positions->at[i + 2] = true;
    }
}

/* False once no position is left. */
static bool advance(const struct path_pattern *pattern, struct positions *positions, uint8_t byte,
                    bool loosely)
{
    bool any = false;
    positions->at[pattern->count] = false;
    for (size_t i = pattern->count; i-- > 0;) {
        int step = pattern->steps[i];
        if (!positions->at[i])
            continue;
        bool moves =
            step == byte || (loosely && step < STEP_STAR && tolower(step) == tolower(byte));
        positions->at[i + 1] |= moves;
        positions->at[i] = step == STEP_TWO_STARS || (step == STEP_STAR && byte != '/');
        any |= moves || positions->at[i];
    }
    add_skips(pattern, positions);
    return any;
}

bool path_pattern_matches(const struct path_pattern *pattern, struct span decoded, bool loosely)
{
    struct positions positions = {{true}};
    add_skips(pattern, &positions);
    for (size_t i = 0; i < decoded.length; i++) {
        bool is_last_slash = i + 1 == decoded.length && decoded.data[i] == '/';
        if (loosely && is_last_slash && positions.at[pattern->count])
            return true;
        if (!advance(pattern, &positions, (uint8_t)decoded.data[i], loosely))
            return false;
    }
    return positions.at[pattern->count] ||
           (loosely && advance(pattern, &positions, '/', true) && positions.at[pattern->count]);
}
