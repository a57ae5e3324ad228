// Damages valid inputs, in a seeded way. Each parser must accept the result or refuse it clearly.
// CRULLER_MUTANTS sets how many each gets. CRULLER_CORPUS names a folder for the valid inputs,
// where the mutant that is being parsed is then kept too, as PARSER.latest.
#include "object/hsa_parts.h"
#include "support/bits.h"
#include "utests/parsers/seeds.h"
#include "utests/suite.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { DEFAULT_MUTANTS = 1500, MOST_CHANGES = 3, LONGEST_RUN = 24, MEMORY_LIMIT = 512 << 20 };

static const uint64_t edges[] = {0,       1,         0x7f,       0xff,       0x8000,    0xffff,
                                 1 << 24, INT32_MAX, 0x80000000, UINT32_MAX, INT64_MAX, UINT64_MAX};

static size_t below(unsigned *state, size_t limit) {
  return limit ? rand_r(state) % limit : 0;
}

static struct text splice(struct text text, size_t place, size_t removed, const void *bytes,
                          size_t size) {
  struct text result = {.arena = text.arena};
  size_t end = MIN(place + removed, text.length);
  text_append(&result, text.bytes, place);
  text_append(&result, bytes, size);
  text_append(&result, text.bytes + end, text.length - end);
  return result;
}

// Most changes keep the length, since a binary's offsets survive no other.
static struct text mutate(unsigned *state, struct text text) {
  enum { FLIP, BYTE, FIELD, DIGITS, NUMBER, OVERWRITE, RESIZE, KIND_COUNT };
  size_t place = below(state, text.length);
  size_t other = below(state, text.length);
  size_t run = 1 + below(state, MIN(text.length - other, (size_t)LONGEST_RUN));
  uint64_t edge = edges[below(state, ARRAY_LENGTH(edges))];
  size_t width = (size_t)1 << below(state, 4);
  size_t kind = below(state, KIND_COUNT);
  while ((kind == DIGITS || kind == NUMBER) && text.bytes[place] &&
         !isdigit((unsigned char)text.bytes[place])) {
    place++;
  }
  switch (kind) {
  case FLIP:
    return splice(text, place, 1, &(uint8_t){text.bytes[place] ^ 1 << below(state, 8)}, 1);
  case BYTE:
    return splice(text, place, 1, &(uint8_t){below(state, UINT8_MAX + 1)}, 1);
  case FIELD:
    return splice(text, place - place % width, width, &edge, width);
  case DIGITS:
    return splice(text, place, width, "99999999", width);
  case NUMBER: {
    const char *number = arena_format(text.arena, "%llu", (unsigned long long)edge);
    return splice(text, place, strspn(text.bytes + place, "0123456789"), number, strlen(number));
  }
  case OVERWRITE:
    return splice(text, place, run, text.bytes + other, run);
  default:
    return splice(text, place, below(state, 2) ? text.length : width, text.bytes + other, run);
  }
}

static void save(const char *path, struct text text) {
  FILE *file = fopen(path, "wb");
  ck_assert_msg(file, "cannot write %s", path);
  size_t written = fwrite(text.bytes, 1, text.length, file);
  ck_assert(fclose(file) == 0 && written == text.length);
}

static void save_seeds(struct arena *arena, const char *corpus, enum parser parser,
                       seed_vector seeds) {
  const char *folder = arena_format(arena, "%s/%s", corpus, parser_name(parser));
  mkdir(corpus, ACCESSPERMS);
  mkdir(folder, ACCESSPERMS);
  for (uint32_t index = 0; index < seeds.count; index++) {
    save(arena_format(arena, "%s/seed-%u", folder, index), seeds.items[index]);
  }
}

static struct parser_outcome feed(enum parser parser, struct text text) {
  return parser_feed(parser, (const uint8_t *)text.bytes, text.length);
}

static void try_mutants(struct context *context, void *data) {
  enum parser parser = *(int *)data;
  const char *name = parser_name(parser);
  const char *corpus = getenv("CRULLER_CORPUS");
  const char *wanted = getenv("CRULLER_MUTANTS");
  unsigned count = wanted ? strtoul(wanted, NULL, 10) : DEFAULT_MUTANTS;
  seed_vector seeds = parser_seeds(context, parser);
  if (corpus) {
    save_seeds(&context->arena, corpus, parser, seeds);
  }
  VECTOR_EACH (seed, &seeds) {
    ck_assert_msg(feed(parser, *seed).is_accepted, "%s refuses valid input %td", name,
                  seed - seeds.items);
  }
#ifndef __SANITIZE_ADDRESS__ // whose shadow memory would not fit
  ck_assert_int_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_LIMIT, MEMORY_LIMIT}), 0);
#endif
  unsigned state = parser;
  unsigned refused = 0;
  for (unsigned index = 0; index < count; index++) {
    struct arena_mark mark = arena_mark(&context->scratch);
    struct text mutant = seeds.items[below(&state, seeds.count)];
    mutant.arena = &context->scratch;
    for (size_t changes = 1 + below(&state, MOST_CHANGES); changes--;) {
      mutant = mutate(&state, mutant);
    }
    if (corpus) {
      save(arena_format(mutant.arena, "%s/%s.latest", corpus, name), mutant);
    }
    struct parser_outcome outcome = feed(parser, mutant);
    ck_assert_msg(!*outcome.breach, "%s, mutant %u: %s", name, index, outcome.breach);
    refused += !outcome.is_accepted;
    arena_rewind(&context->scratch, mark);
  }
  ck_assert_msg(count < DEFAULT_MUTANTS || (refused > 0 && refused < count),
                "%s refuses %u of %u mutants, so they test little", name, refused, count);
}

START_TEST(a_mutant_is_accepted_or_clearly_refused) {
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, try_mutants, &_i);
  ck_assert_msg(status == STATUS_SUCCESS, "%s", context_messages(&context));
  context_release(&context);
}
END_TEST

static void read_metadata(struct context *context, void *data) {
  hsa_read_metadata(context, data, strlen(data), &(struct object_program){0});
}

// Mutants cannot show this: msgpack-c calls a failed allocation a failed parse.
START_TEST(a_count_in_messagepack_is_held_to_the_size) {
  char inputs[][12] = {"\xdd\x7f\xff\xff\xff", "\x81\xa1k\xdf\x01\x01\x01\x01\xc0", "\x92\xdc\x01"};
  for (size_t index = 0; index < ARRAY_LENGTH(inputs); index++) {
    struct context context;
    context_initialize(&context);
    ck_assert_int_eq(context_run(&context, read_metadata, inputs[index]), STATUS_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(context_messages(&context), "counts more than it holds"));
    context_release(&context);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_count_in_messagepack_is_held_to_the_size);
  tcase_add_loop_test(tests, a_mutant_is_accepted_or_clearly_refused, 0, PARSER_COUNT);
}
