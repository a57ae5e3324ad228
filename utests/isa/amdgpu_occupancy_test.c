#include "isa/amdgpu/occupancy.h"
#include "support/bits.h"
#include "utests/isa/filter.h"
#include "utests/suite.h"

#include <stdlib.h>

static const struct amdgpu_resources samples[] = {
    {.vgprs = 24, .sgprs = 80},
    {.vgprs = 25, .sgprs = 16},
    {.vgprs = 29, .sgprs = 16},
    {.vgprs = 41, .sgprs = 16},
    {.vgprs = 84, .sgprs = 16},
    {.vgprs = 85, .sgprs = 16},
    {.vgprs = 256, .sgprs = 16},
    {.vgprs = 8, .sgprs = 81},
    {.vgprs = 8, .sgprs = 89},
    {.vgprs = 8, .sgprs = 101},
    {.vgprs = 8, .sgprs = 16, .local_size = 20000},
};

START_TEST(occupancy_agrees_with_clang) {
  struct context context;
  context_initialize(&context);
  struct amdgpu_resources resources = samples[_i];
  resources.work_group_size = 256;
  const char *source = arena_format(
      &context.arena,
      "kernel __attribute__((reqd_work_group_size(256, 1, 1))) void k(void) {\n"
      "  local char bytes[%u]; __asm volatile(\"\" :: \"v\"(bytes) : \"v%u\", \"s%u\");\n}\n",
      MAX(resources.local_size, 1), resources.vgprs - 1, resources.sgprs - 1);
  struct text answer = run_filter(
      &context, "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900:xnack- -nogpulib -w -O1 -S -x cl",
      "-o - | sed -n 's/^; Occupancy: //p' | head -1", source, strlen(source));
  ck_assert_uint_eq(amdgpu_occupancy(target_find("gfx900"), resources),
                    strtoul(text_string(&answer), NULL, 10));
  context_release(&context);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, occupancy_agrees_with_clang, 0, ARRAY_LENGTH(samples));
}
