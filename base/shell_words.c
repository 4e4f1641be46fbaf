#include "base/shell_words.h"

#include <ctype.h>
#include <string.h>

bool shell_words_split(struct span text, struct strings *words, bool *is_closed)
{
    AUTO_FREE char *word = malloc(text.length + 1);
    size_t length = 0;
    char quote = '\0';
    bool has_word = false;
    for (size_t at = 0; word && at < text.length; at++) {
        char byte = text.data[at];
        if (!quote && isspace((unsigned char)byte)) {
            if (has_word && !strings_adopt(words, strndup(word, length)))
                return false;
            length = 0;
            has_word = false;
            continue;
        }
        has_word = true;
        if (quote ? byte == quote : byte == '\'' || byte == '"') {
            quote = (char)(quote ? '\0' : byte);
            continue;
        }
        word[length++] = byte;
        if (byte == '\\' && quote != '\'' && at + 1 < text.length)
            word[length++] = text.data[++at];
    }
    *is_closed = !quote;
    return word && (!has_word || strings_adopt(words, strndup(word, length)));
}
