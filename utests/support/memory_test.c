#include "support/context.h"
#include "support/map.h"
#include "utests/suite.h"

static void allocate_too_much(struct context *context, void *data) {
  (void)data;
  ARENA_ARRAY(&context->arena, uint64_t, SIZE_MAX / 4);
}

START_TEST(an_overflowing_allocation_unwinds) {
  struct context context;
  context_initialize(&context);
  ck_assert_int_eq(context_run(&context, allocate_too_much, NULL), STATUS_BAD_INPUT);
  ck_assert_str_eq(context_messages(&context), "error: out of memory\n");
  context_release(&context);
}
END_TEST

static void fail_at_a_line(struct context *context, void *data) {
  (void)data;
  struct location location = {.line = 3, .column = 7, .file = context_add_file(context, "a b.cl")};
  context_fail(context, location, "%d is wrong", 42);
}

START_TEST(an_error_names_its_place) {
  struct context context;
  context_initialize(&context);
  ck_assert_int_eq(context_run(&context, fail_at_a_line, NULL), STATUS_BAD_INPUT);
  ck_assert_str_eq(context_messages(&context), "a b.cl:3:7: error: 42 is wrong\n");
  context_release(&context);
}
END_TEST

START_TEST(rewound_memory_comes_back_zeroed) {
  struct context context;
  context_initialize(&context);
  for (int round = 0; round < 3; round++) {
    struct arena_mark mark = arena_mark(&context.scratch);
    for (size_t size = 1; size < 300000; size *= 3) {
      char *bytes = arena_allocate(&context.scratch, size);
      ck_assert_int_eq(bytes[0] | bytes[size - 1], 0);
      memset(bytes, 1, size);
    }
    arena_rewind(&context.scratch, mark);
  }
  context_release(&context);
}
END_TEST

START_TEST(vectors_and_maps_keep_their_items_as_they_grow) {
  struct context context;
  context_initialize(&context);
  index_vector numbers = {0};
  for (uint32_t number = 0; number < 1000; number++) {
    VECTOR_PUSH(&context.arena, &numbers, number);
  }
  struct map map = {.arena = &context.arena};
  VECTOR_EACH (number, &numbers) {
    map_put(&map, (uint64_t)*number << 40, number);
  }
  for (uint64_t number = 0; number < 1000; number++) {
    ck_assert_uint_eq(*(uint32_t *)map_get(&map, number << 40), number);
  }
  ck_assert_ptr_null(map_get(&map, 1));
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, an_overflowing_allocation_unwinds);
  tcase_add_test(tests, an_error_names_its_place);
  tcase_add_test(tests, rewound_memory_comes_back_zeroed);
  tcase_add_test(tests, vectors_and_maps_keep_their_items_as_they_grow);
}
