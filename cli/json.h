// Users' text in the formats that programs read.
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "api/test.h"

#include <jansson.h>

// A path or a name may be in any encoding. This has '?' for each byte that is not UTF-8, and for
// each character that XML cannot hold.
const char *cli_plain_text(struct arena *arena, const char *text);
json_t *cli_json_text(struct arena *arena, const char *text);
// Appends the value and a newline, and frees the value.
void cli_append_json(struct text *text, json_t *value, size_t flags);
// Appends a line of --stats: the object `line`, completed with what the launch counted.
void cli_append_launch(struct text *text, json_t *line, const char *kernel, const char *target,
                       const struct sim_statistics *statistics);

#endif
