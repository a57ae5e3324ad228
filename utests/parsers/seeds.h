// Valid inputs for each parser. The binaries are compiled afresh, so they follow the formats.
#ifndef UTESTS_PARSERS_SEEDS_H
#define UTESTS_PARSERS_SEEDS_H

#include "utests/parsers/entries.h"

typedef VECTOR(struct text) seed_vector;

seed_vector parser_seeds(struct context *context, enum parser parser);

#endif
