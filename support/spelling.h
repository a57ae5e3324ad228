// Guessing which name a mistyped word was meant to be.
#ifndef SUPPORT_SPELLING_H
#define SUPPORT_SPELLING_H

#include "support/arena.h"

// Start with {.word = word}.
struct spelling {
  const char *word;
  const char *nearest; // NULL while no name is near enough
  size_t distance;
};

void spelling_consider(struct spelling *spelling, const char *name);
// " (did you mean 'NAME'?)", or "".
const char *spelling_hint(struct arena *arena, const struct spelling *spelling);

#endif
