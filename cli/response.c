// Response files: a word @FILE stands for the words in FILE, quoted as for gcc.
#include "cli/cli.h"

#include "support/file.h"
#include "support/path.h"

#include <ctype.h>

enum { MOST_RESPONSE_FILES = 1000, MOST_RESPONSE_BYTES = 64 << 20 };

static api_word_vector split_words(struct context *context, const char *text) {
  api_word_vector words = {0};
  while (*(text += strspn(text, " \t\n\v\f\r"))) {
    struct text word = {.arena = &context->arena};
    char quote = 0;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
      if (*text == '\\' && text[1]) {
        text_append(&word, ++text, 1);
      } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
        quote = quote ? 0 : *text;
      } else {
        text_append(&word, text, 1);
      }
    }
    if (quote) {
      context_fail_usage(context, "a quote is not closed");
    }
    VECTOR_PUSH(&context->arena, &words, text_string(&word));
  }
  return words;
}

// `run` also takes @FILE for data, and these formats hold no words.
static bool names_response_file(const char *word) {
  return word[0] == '@' && word[1] && !path_has_extension(word, ".npy") &&
         !path_has_extension(word, ".png");
}

static void push_reversed(struct arena *arena, api_word_vector *stack, api_word_vector words) {
  while (words.count) {
    VECTOR_PUSH(arena, stack, VECTOR_POP(&words));
  }
}

api_word_vector cli_expand_response_files(struct context *context, api_word_vector given) {
  struct arena *arena = &context->arena;
  const char *subject = context->subject;
  api_word_vector waiting = {0};
  api_word_vector words = {0};
  push_reversed(arena, &waiting, given);
  bool is_verbatim = false;
  for (unsigned file_count = 0; waiting.count;) {
    const char *word = VECTOR_POP(&waiting);
    if (is_verbatim || !names_response_file(word)) {
      // The words of a program that `exec` runs are its own.
      is_verbatim |= strcmp(word, "--") == 0 || (words.count == 0 && strcmp(word, "exec") == 0);
      VECTOR_PUSH(arena, &words, word);
      continue;
    }
    if (++file_count > MOST_RESPONSE_FILES) {
      context_fail_usage(context, "too many response files; does '%s' name itself?", word + 1);
    }
    struct text contents = file_read_text_at_most(context, word + 1, MOST_RESPONSE_BYTES);
    context->subject = word + 1;
    push_reversed(arena, &waiting, split_words(context, text_string(&contents)));
    context->subject = subject;
  }
  return words;
}
