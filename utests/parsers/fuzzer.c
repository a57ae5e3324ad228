// A libFuzzer target, built once for each value of PARSER.
#include "utests/parsers/entries.h"

#include <stdio.h>
#include <stdlib.h>

int fuzz_one(const uint8_t *bytes, size_t size) __asm__("LLVMFuzzerTestOneInput");

int fuzz_one(const uint8_t *bytes, size_t size) {
  struct parser_outcome outcome = parser_feed(PARSER, bytes, size);
  if (*outcome.breach) {
    fprintf(stderr, "%s\n", outcome.breach);
    abort();
  }
  return 0;
}
