#include "api/inspect.h"

#include "api/compile.h"
#include "api/library.h"
#include "isa/amdgpu/rules.h"
#include "isa/gen/hazards.h"
#include "object/beignet.h"
#include "object/hsa_routines.h"
#include "support/bits.h"

#include <stdlib.h>

static const struct target *with_wave_size(struct context *context, const struct target *target,
                                           uint32_t wave_size) {
  const struct target *row = wave_size ? target_with_wave_size(target, wave_size) : target;
  if (!row) {
    context_fail_usage(context, "%s has no waves of %u lanes", target->name, wave_size);
  }
  return row;
}

static struct amdgpu_code unlimited_code(const struct target *target, const char *name,
                                         const uint8_t *bytes, size_t size) {
  return (struct amdgpu_code){.target = target,
                              .name = name,
                              .bytes = bytes,
                              .size = size,
                              .sgpr_count = AMDGPU_ZERO,
                              .vgpr_count = AMDGPU_VGPR_COUNT,
                              .agpr_count = AMDGPU_VGPR_COUNT,
                              .checks_waits = true};
}

static uint32_t least_given(uint32_t granulated, uint32_t declared) {
  return declared ? MIN(granulated, declared) : granulated;
}

static void apply_descriptor(struct context *context, const struct object_kernel *kernel,
                             struct amdgpu_code *code) {
  const struct hsa_kernel *hsa = kernel->hsa;
  const char *rule = hsa_broken_rule(code->target, kernel);
  if (rule) {
    context_error(context, NO_LOCATION, "the descriptor of kernel '%s' %s", kernel->name, rule);
  }
  const struct target *row = target_with_wave_size(code->target, kernel->lane_count);
  code->target = row ? row : code->target;
  code->allocated_vgprs = hsa->allocated_vector_registers;
  uint32_t plain = least_given(code->allocated_vgprs, hsa->accumulator_offset);
  code->sgpr_count = least_given(hsa->allocated_scalar_registers, hsa->scalar_register_count);
  code->vgpr_count = least_given(plain, hsa->vector_register_count);
  code->agpr_count = least_given(code->allocated_vgprs - plain, hsa->accumulator_count);
}

// The routine that holds an address, or the count.
static uint32_t routine_at(const struct hsa_routines *routines, uint32_t section,
                           uint64_t address) {
  const struct hsa_routine *all = routines->all.items;
  uint32_t low = 0;
  for (uint32_t high = routines->all.count; high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    bool is_before = all[middle].section != section ? all[middle].section < section
                                                    : all[middle].address <= address;
    *(is_before ? &low : &high) = middle;
  }
  return all[low].section == section && address - all[low].address < all[low].size
             ? low
             : routines->all.count;
}

static bool narrow(uint32_t *count, uint32_t limit) {
  bool narrows = limit < *count;
  *count = MIN(*count, limit);
  return narrows;
}

// A function runs in the waves and the registers of every kernel that takes its address.
static void limit_functions(struct context *context, const struct hsa_routines *routines,
                            struct amdgpu_code *codes) {
  uint32_t count = routines->all.count;
  amdgpu_distance_vector *references = ARENA_ARRAY(&context->arena, amdgpu_distance_vector, count);
  index_vector pending = {0};
  bool has_functions = false;
  for (uint32_t index = 0; index < count; index++) {
    references[index] = amdgpu_find_references(&context->arena, &codes[index]);
    has_functions |= !routines->all.items[index].kernel;
    if (routines->all.items[index].kernel) {
      VECTOR_PUSH(&context->arena, &pending, index);
    }
  }
  while (has_functions && pending.count) {
    uint32_t caller = pending.items[--pending.count];
    const struct hsa_routine *routine = &routines->all.items[caller];
    VECTOR_EACH (distance, &references[caller]) {
      uint32_t callee = routine_at(routines, routine->section, routine->address + *distance);
      if (callee == count || routines->all.items[callee].kernel) {
        continue;
      }
      codes[callee].target = codes[caller].target;
      bool changes = narrow(&codes[callee].sgpr_count, codes[caller].sgpr_count);
      changes |= narrow(&codes[callee].vgpr_count, codes[caller].vgpr_count);
      changes |= narrow(&codes[callee].agpr_count, codes[caller].agpr_count);
      if (changes) {
        VECTOR_PUSH(&context->arena, &pending, callee);
      }
    }
  }
}

static void expect_target(struct context *context, const struct api_check *check,
                          const struct target *own) {
  if (check->target && !target_shares_binaries(check->target, own)) {
    context_fail_usage(context, "the binary is for %s, not %s",
                       own->family == TARGET_GEN ? own->name : own->processor, check->target->name);
  }
}

static void check_amdgpu_file(struct context *context, const struct api_check *check,
                              const struct object_elf *elf) {
  struct hsa_routines routines = hsa_read_routines(context, elf);
  expect_target(context, check, routines.target);
  const struct target *target = with_wave_size(context, routines.target, check->wave_size);
  VECTOR_EACH (routine, &routines.all) {
    if (!check->wave_size && routine->kernel && routine->kernel->lane_count == 64) {
      target = target_with_wave_size(target, 64);
    }
  }
  struct amdgpu_code *codes = ARENA_ARRAY(&context->arena, struct amdgpu_code, routines.all.count);
  for (uint32_t index = 0; index < routines.all.count; index++) {
    const struct hsa_routine *routine = &routines.all.items[index];
    codes[index] = unlimited_code(target, routine->name, routine->bytes, routine->size);
    if (routine->kernel) {
      apply_descriptor(context, routine->kernel, &codes[index]);
    }
  }
  limit_functions(context, &routines, codes);
  for (uint32_t index = 0; index < routines.all.count; index++) {
    amdgpu_check(context, &codes[index]);
  }
}

static void check_gen_code(struct context *context, const struct target *target, const char *name,
                           const uint8_t *bytes, size_t size) {
  const struct gen_code *code = gen_read_code(context, target, name, bytes, size);
  if (code && gen_needs_marks(target)) {
    gen_report_races(context, code);
  }
}

static void check_gen_program(struct context *context, const struct api_check *check) {
  const struct object_program *program = object_read(context, check->bytes, check->size);
  const struct target *target = program->target;
  expect_target(context, check, target);
  VECTOR_EACH (kernel, &program->kernels) {
    if (kernel->local_size > target->local_memory_size) {
      context_error(context, NO_LOCATION,
                    "kernel '%s' asks for %u bytes of local memory, and a work-group can have %u",
                    kernel->name, kernel->local_size, target->local_memory_size);
    }
    check_gen_code(context, target, kernel->name,
                   program->segments.items[kernel->code_segment].bytes + kernel->code_offset,
                   kernel->code_size);
  }
}

void api_check(struct context *context, const struct api_check *check) {
  bool is_elf = object_is_elf(check->bytes, check->size);
  const struct object_elf *elf =
      is_elf ? object_elf_read(context, check->bytes, check->size) : NULL;
  if (check->size == 0) {
    context_fail(context, NO_LOCATION, "the binary is empty");
  } else if (elf && elf->machine == EM_AMDGPU) {
    check_amdgpu_file(context, check, elf);
  } else if (elf || object_is_beignet(check->bytes, check->size)) {
    check_gen_program(context, check);
  } else if (!check->target) {
    context_fail(context, NO_LOCATION,
                 "not a compiled program; to check bare machine code, name its target");
  } else if (check->target->family == TARGET_GEN) {
    check_gen_code(context, check->target, "code", check->bytes, check->size);
  } else {
    struct amdgpu_code code =
        unlimited_code(with_wave_size(context, check->target, check->wave_size), "code",
                       check->bytes, check->size);
    amdgpu_check(context, &code);
  }
}

struct inspection {
  struct cru_verdict verdict; // first, so that the user's pointer is this one
  struct context context;
  struct cru_check request;
};

static const struct cru_verdict no_memory = {.status = CRU_OUT_OF_MEMORY,
                                             .log = "error: out of memory\n"};

static void inspect(struct context *context, void *data) {
  const struct cru_check *request = data;
  if (!request->binary.data) {
    context_fail_usage(context, "there is no binary to check");
  }
  api_check(context, &(struct api_check){.bytes = request->binary.data,
                                         .size = request->binary.size,
                                         .target = request->target
                                                       ? api_find_target(context, request->target)
                                                       : NULL,
                                         .wave_size = request->wave_size});
}

const struct cru_verdict *cru_check(const struct cru_check *check) {
  struct inspection *inspection = calloc(1, sizeof *inspection);
  if (!inspection) {
    return &no_memory;
  }
  inspection->request = check ? *check : inspection->request;
  context_initialize(&inspection->context);
  inspection->verdict.status = api_run(&inspection->context, inspect, &inspection->request);
  inspection->verdict.log = context_messages(&inspection->context);
  return &inspection->verdict;
}

void cru_free_verdict(const struct cru_verdict *verdict) {
  if (verdict && verdict != &no_memory) {
    struct inspection *inspection = (struct inspection *)verdict;
    context_release(&inspection->context);
    free(inspection);
  }
}
