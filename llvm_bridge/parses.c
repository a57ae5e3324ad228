#include "llvm_bridge/parses.h"

#include <llvm-c/Core.h>
#include <stdlib.h>

static void remove_all(char *text, const char *part) {
  while ((text = strstr(text, part))) {
    memmove(text, text + strlen(part), strlen(text + strlen(part)) + 1);
  }
}

// The arguments as far as they bear on a parse, a line each.
static const char *key_of(struct arena *arena, bridge_word_vector arguments,
                          const struct bridge_parse *parse) {
  struct text key = {.arena = arena};
  for (uint32_t index = 0; index < arguments.count; index++) {
    if (!parse->output.uses_watched && strcmp(arguments.items[index], "-target-feature") == 0) {
      index++;
    } else {
      text_format(&key, "%s\n", arguments.items[index]);
    }
  }
  if (!parse->output.uses_watched) {
    remove_all(key.bytes, "-D\n" BRIDGE_VARYING_MACRO "\n");
    remove_all(key.bytes, ",+" BRIDGE_VARYING_MACRO);
  }
  return key.bytes;
}

const struct bridge_parse *bridge_find_parse(struct context *context,
                                             const struct bridge_parses *parses,
                                             bridge_word_vector arguments) {
  const struct bridge_parse *parse = parses->first;
  while (parse && strcmp(key_of(&context->arena, parse->arguments, parse),
                         key_of(&context->arena, arguments, parse)) != 0) {
    parse = parse->next;
  }
  return parse;
}

void bridge_release_parses(struct bridge_parses *parses) {
  for (; parses->first; parses->first = parses->first->next) {
    free(parses->first->output.log);
    LLVMContextDispose(parses->first->llvm);
  }
}
