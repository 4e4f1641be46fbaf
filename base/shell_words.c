#include "base/shell_words.h"

#include "base/buffer.h"

#include <ctype.h>

static bool end_word(struct buffer *word, struct strings *words)
{
    buffer_add_u8(word, '\0');
    bool is_added = !word->failed && strings_add(words, buffer_bytes(word));
    buffer_clear(word);
    return is_added;
}

bool shell_words_split(struct span text, struct strings *words, bool *is_closed)
{
    AUTO_BUFFER struct buffer word = {0};
    char quote = '\0';
    bool has_word = false;
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];
        if (!quote && isspace((unsigned char)byte)) {
            if (has_word && !end_word(&word, words))
                return false;
            has_word = false;
            continue;
        }
        has_word = true;
        if (quote ? byte == quote : byte == '\'' || byte == '"') {
            quote = (char)(quote ? '\0' : byte);
            continue;
        }
        bool escapes = byte == '\\' && quote != '\'' && at + 1 < text.length;
        buffer_add(&word, text.data + at, 1U + escapes);
        at += escapes;
    }
    *is_closed = !quote;
    return !has_word || end_word(&word, words);
}
