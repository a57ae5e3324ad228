#include "support/path.h"

#include <strings.h>

int path_stem_length(const char *path) {
  const char *dot = strrchr(basename(path), '.');
  return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

bool path_has_extension(const char *path, const char *extension) {
  return strcasecmp(path + path_stem_length(path), extension) == 0;
}

char *path_beside(struct arena *arena, const char *path, const char *name) {
  return arena_format(arena, "%.*s%s", *name == '/' ? 0 : (int)(basename(path) - path), path, name);
}
