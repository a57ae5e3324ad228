#include "isa/amdgpu/occupancy.h"
#include "support/bits.h"
#include "utests/isa/filter.h"
#include "utests/suite.h"

#include <stdlib.h>

static const struct {
  const char *name;
  unsigned wave_size;
} variants[] = {{"gfx900", 64},  {"gfx906", 64},  {"gfx90a", 64},  {"gfx1030", 32},
                {"gfx1030", 64}, {"gfx1100", 32}, {"gfx1100", 64}, {"gfx1101", 32},
                {"gfx1102", 32}, {"gfx1103", 64}};

typedef VECTOR(struct amdgpu_resources) resource_vector;

static void add(struct arena *arena, resource_vector *samples, struct amdgpu_resources sample) {
  sample.vgprs = sample.vgprs ? sample.vgprs : 8;
  sample.sgprs = sample.sgprs ? sample.sgprs : 16;
  sample.work_group_size = sample.work_group_size ? sample.work_group_size : 256;
  VECTOR_PUSH(arena, samples, sample);
}

// Each side of every step in registers, and local memory for work-groups of several sizes.
static resource_vector list_samples(struct arena *arena, const struct target *target) {
  static const uint32_t sgprs[] = {80, 81, 88, 89, 100, 101};
  static const uint32_t local_sizes[] = {1, 3300, 6600, 20000, 33000, 65536};
  static const uint32_t group_sizes[] = {64, 128, 192, 448, 1024};
  resource_vector samples = {0};
  for (uint32_t waves = 1; waves <= amdgpu_most_waves(target); waves++) {
    uint32_t most = amdgpu_vgprs_for(target, waves);
    add(arena, &samples, (struct amdgpu_resources){.vgprs = most});
    add(arena, &samples,
        (struct amdgpu_resources){.vgprs = MIN(most + 1, amdgpu_vgprs_for(target, 1))});
  }
  for (size_t index = 0; index < ARRAY_LENGTH(sgprs); index++) {
    add(arena, &samples, (struct amdgpu_resources){.sgprs = sgprs[index]});
  }
  for (size_t index = 0; index < ARRAY_LENGTH(local_sizes) * ARRAY_LENGTH(group_sizes); index++) {
    add(arena, &samples,
        (struct amdgpu_resources){.local_size = local_sizes[index / ARRAY_LENGTH(group_sizes)],
                                  .work_group_size =
                                      group_sizes[index % ARRAY_LENGTH(group_sizes)]});
  }
  return samples;
}

START_TEST(occupancy_agrees_with_clang) {
  struct context context;
  context_initialize(&context);
  const struct target *target =
      target_with_wave_size(target_find(variants[_i].name), variants[_i].wave_size);
  resource_vector samples = list_samples(&context.arena, target);
  struct text source = {.arena = &context.arena};
  VECTOR_EACH (sample, &samples) {
    text_format(&source,
                "kernel __attribute__((reqd_work_group_size(%u, 1, 1))) void k%td(void) {\n"
                "  local char bytes[%u]; __asm volatile(\"\" :: \"v\"(bytes) : \"v%u\", \"s%u\"",
                sample->work_group_size, sample - samples.items, MAX(sample->local_size, 1),
                MIN(sample->vgprs, 256) - 1, sample->sgprs - 1);
    text_format(&source, sample->vgprs > 256 ? ", \"a%u\");\n}\n" : ");\n}\n", sample->vgprs - 257);
  }
  const char *command = arena_format(
      &context.arena, "clang-22 --target=amdgcn-amd-amdhsa -mcpu=%s%s %s -nogpulib -w -O1 -S -x cl",
      target->name, target->xnack ? ":xnack-" : "",
      target->wave_size == 64 ? "-mwavefrontsize64" : "");
  struct text answers = run_filter(&context, command, "-o - | sed -n 's/^; Occupancy: //p'",
                                   source.bytes, source.length);
  char *answer = (char *)text_string(&answers);
  VECTOR_EACH (sample, &samples) {
    unsigned long theirs = strtoul(answer, &answer, 10);
    ck_assert_msg(amdgpu_occupancy(target, *sample) == theirs,
                  "%u VGPRs, %u SGPRs, %u bytes for %u work-items: %u waves, and clang has %lu",
                  sample->vgprs, sample->sgprs, sample->local_size, sample->work_group_size,
                  amdgpu_occupancy(target, *sample), theirs);
  }
  context_release(&context);
}

START_TEST(budgets_are_those_of_vega) {
  static const uint32_t vgprs[] = {256, 128, 84, 64, 48, 40, 36, 32, 28, 24};
  const struct target *target = target_find("gfx900");
  ck_assert_uint_eq(amdgpu_most_waves(target), ARRAY_LENGTH(vgprs));
  for (uint32_t waves = 1; waves <= ARRAY_LENGTH(vgprs); waves++) {
    ck_assert_uint_eq(amdgpu_vgprs_for(target, waves), vgprs[waves - 1]);
  }
  ck_assert_uint_eq(amdgpu_sgprs_for(target, 10), 80);
  ck_assert_uint_eq(amdgpu_sgprs_for(target, 1), 102 + 6);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, occupancy_agrees_with_clang, 0, ARRAY_LENGTH(variants));
  tcase_add_test(tests, budgets_are_those_of_vega);
}
