// One entry for each parser, shared by the libFuzzer targets and the mutation test.
#ifndef UTESTS_PARSERS_ENTRIES_H
#define UTESTS_PARSERS_ENTRIES_H

#include "support/context.h"

// CMakeLists.txt makes a fuzz target of each.
#define PARSERS(X)                                                                                 \
  X(loader)                                                                                        \
  X(rules)                                                                                         \
  X(code)                                                                                          \
  X(ir_text)                                                                                       \
  X(test_file)                                                                                     \
  X(npy)                                                                                           \
  X(options)                                                                                       \
  X(cache_entry)

#define PARSER_ENUMERATOR(name) PARSER_##name,
enum parser { PARSERS(PARSER_ENUMERATOR) PARSER_COUNT };

struct parser_outcome {
  bool is_accepted;
  char breach[256]; // "" if the input was accepted, or refused with a clear error
};

const char *parser_name(enum parser parser);
struct parser_outcome parser_feed(enum parser parser, const uint8_t *bytes, size_t size);

#endif
