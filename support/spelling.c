#include "support/spelling.h"

#include "support/bits.h"

#include <ctype.h>
#include <stdbool.h>

enum { LONGEST_NAME = 63 };

static bool is_same(char first, char second) {
  return tolower((unsigned char)first) == tolower((unsigned char)second);
}

// The fewest insertions, deletions, replacements and swaps of neighbours, whatever the case.
static size_t count_edits(const char *word, const char *name) {
  size_t height = strlen(word);
  size_t width = strlen(name);
  uint8_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
  for (size_t row = 0; row <= height; row++) {
    for (size_t column = 0; column <= width; column++) {
      if (row == 0 || column == 0) {
        edits[row][column] = row + column;
        continue;
      }
      int least = MIN(MIN(edits[row - 1][column], edits[row][column - 1]) + 1,
                      edits[row - 1][column - 1] + !is_same(word[row - 1], name[column - 1]));
      if (row > 1 && column > 1 && is_same(word[row - 1], name[column - 2]) &&
          is_same(word[row - 2], name[column - 1])) {
        least = MIN(least, edits[row - 2][column - 2] + 1);
      }
      edits[row][column] = least;
    }
  }
  return edits[height][width];
}

void spelling_consider(struct spelling *spelling, const char *name) {
  if (strlen(spelling->word) > LONGEST_NAME || strlen(name) > LONGEST_NAME) {
    return;
  }
  size_t distance = count_edits(spelling->word, name);
  size_t letters = strlen(name + strspn(name, "-"));
  if (distance <= (letters + 1) / 3 && (!spelling->nearest || distance < spelling->distance)) {
    spelling->nearest = name;
    spelling->distance = distance;
  }
}

const char *spelling_hint(struct arena *arena, const struct spelling *spelling) {
  return spelling->nearest ? arena_format(arena, " (did you mean '%s'?)", spelling->nearest) : "";
}
