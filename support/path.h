// The parts of a path, by its text alone.
#ifndef SUPPORT_PATH_H
#define SUPPORT_PATH_H

#include "support/arena.h"

#include <stdbool.h>

// Where the extension of its last part starts, or else its end.
int path_stem_length(const char *path);
// `extension` starts with its dot, and matches in any case.
bool path_has_extension(const char *path, const char *extension);
// `name`, as seen from the folder that holds `path`.
char *path_beside(struct arena *arena, const char *path, const char *name);

#endif
