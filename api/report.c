// cruller.h: what a kernel takes of the GPU. All of it is read from the binary.
#include "api/library.h"

#include "api/lines.h"
#include "isa/amdgpu/occupancy.h"
#include "isa/gen/message.h"
#include "isa/gen/occupancy.h"
#include "object/debug.h"
#include "object/hsa.h"
#include "object/zebin.h"
#include "support/bits.h"

#include <stdlib.h>

enum {
  USUAL_WORK_GROUP = 256,
  MOST_SPILL_SLOTS = 1 << 13, // more registers than a scratch message can reach
};

static const struct cru_report no_memory = {.status = CRU_OUT_OF_MEMORY,
                                            .log = "error: out of memory\n"};

struct report {
  struct cru_report result; // first, so that the user's pointer is this one
  struct context context;
  const struct api_program *program;
  uint32_t work_group_size;
};

static void mark_registers(bool *is_used, struct gen_operand operand, unsigned size) {
  unsigned end = operand.number + divide_rounding_up(size, ZEBIN_REGISTER_SIZE);
  for (unsigned number = operand.number;
       operand.file == GEN_FILE_GENERAL && number < end && number <= UINT8_MAX; number++) {
    is_used[number] = true;
  }
}

static void mark_operands(bool *is_used, const struct gen_instruction *instruction) {
  struct gen_operand destination = instruction->destination;
  if (gen_is_send(instruction)) {
    mark_registers(is_used, destination,
                   gen_response_length(instruction->descriptor) * ZEBIN_REGISTER_SIZE);
    mark_registers(is_used, instruction->sources[0],
                   gen_payload_length(instruction->descriptor) * ZEBIN_REGISTER_SIZE);
    return;
  }
  unsigned last = instruction->execution_size - 1;
  if (gen_has_destination(instruction)) {
    mark_registers(is_used, destination,
                   destination.offset +
                       last * destination.stride * gen_types[destination.type].size + 1);
  }
  for (unsigned index = 0; index < gen_source_count(instruction); index++) {
    struct gen_operand source = instruction->sources[index];
    mark_registers(is_used, source, source.width ? gen_source_byte(source, last) + 1 : 1);
  }
}

// A zebin gives neither figure. Compilers keep scratch block messages for spills.
static void count_gen_registers(struct context *context, const struct object_program *program,
                                const struct object_kernel *kernel, struct cru_usage *usage) {
  const struct object_segment *segment = &program->segments.items[kernel->code_segment];
  const uint8_t *code = segment->bytes + kernel->code_offset;
  size_t size = segment->stored_size - kernel->code_offset;
  size_t end = gen_unpadded_size(code, size);
  bool is_used[UINT8_MAX + 1] = {0};
  bool *is_spilled = ARENA_ARRAY(&context->arena, bool, MOST_SPILL_SLOTS);
  struct gen_instruction instruction;
  for (size_t offset = 0; offset < end; offset += gen_instruction_size(&instruction)) {
    const char *error = gen_decode(program->target, code + offset, size - offset, &instruction);
    if (error) {
      context_fail(context, NO_LOCATION,
                   "the code of kernel '%s' at offset %zu cannot be decoded: %s", kernel->name,
                   offset, error);
    }
    usage->code_size = offset + gen_instruction_size(&instruction);
    mark_operands(is_used, &instruction);
    struct gen_message message;
    if (gen_is_send(&instruction) && !instruction.descriptor_in_register &&
        !gen_decode_message(program->target, instruction.shared_function, instruction.descriptor,
                            &message) &&
        message.kind == GEN_MESSAGE_SCRATCH) {
      for (uint32_t byte = 0; byte < message.block_size; byte += ZEBIN_REGISTER_SIZE) {
        bool *slot =
            &is_spilled[(message.scratch_offset + byte) / ZEBIN_REGISTER_SIZE % MOST_SPILL_SLOTS];
        usage->spill_count += !*slot;
        *slot = true;
      }
    }
  }
  for (size_t number = 0; number < ARRAY_LENGTH(is_used); number++) {
    usage->register_count += is_used[number];
  }
}

static void measure_gen(struct context *context, const struct object_program *program,
                        const struct object_kernel *kernel, struct cru_usage *usage) {
  count_gen_registers(context, program, kernel, usage);
  usage->scratch_size = (uint64_t)kernel->zebin->scratch_size + kernel->zebin->private_size;
  usage->greatest_occupancy = gen_most_threads(program->target);
  usage->occupancy = gen_occupancy(
      program->target,
      (struct gen_resources){.local_size = kernel->local_size,
                             .threads_per_group = divide_rounding_up(usage->work_group_size,
                                                                     MAX(kernel->lane_count, 1))});
  usage->limit =
      usage->occupancy < usage->greatest_occupancy ? CRU_LIMIT_LOCAL_MEMORY : CRU_LIMIT_NONE;
}

// Resources are added one by one, and the limit is the last that lowers the occupancy.
static void measure_amdgpu(const struct object_program *program, const struct object_kernel *kernel,
                           struct cru_usage *usage) {
  const struct hsa_kernel *hsa = kernel->hsa;
  const struct target *target = target_with_wave_size(program->target, kernel->lane_count);
  usage->code_size = kernel->code_size;
  usage->register_count = hsa->vector_register_count;
  usage->scalar_register_count = hsa->scalar_register_count;
  usage->spill_count = kernel->spill_count;
  usage->scalar_spill_count = hsa->scalar_spill_count;
  usage->scratch_size = (uint64_t)hsa->private_size * kernel->lane_count;
  usage->occupancy = usage->greatest_occupancy = amdgpu_most_waves(target);
  struct amdgpu_resources resources = {.work_group_size = usage->work_group_size,
                                       .is_in_cu_mode = hsa->stays_on_compute_unit};
  for (enum cru_limit limit = CRU_LIMIT_WORK_GROUP_SIZE; limit <= CRU_LIMIT_REGISTERS; limit++) {
    resources.local_size = limit >= CRU_LIMIT_LOCAL_MEMORY ? kernel->local_size : 0;
    resources.sgprs = limit >= CRU_LIMIT_SCALAR_REGISTERS ? hsa->scalar_register_count : 0;
    resources.vgprs = limit >= CRU_LIMIT_REGISTERS ? hsa->allocated_vector_registers : 0;
    uint32_t waves = amdgpu_occupancy(target, resources);
    if (waves < usage->occupancy) {
      usage->occupancy = waves;
      usage->limit = limit;
    }
  }
}

static void find_spill_lines(struct context *context, const struct object_program *program,
                             const struct object_kernel *kernel, struct cru_usage *usage) {
  struct api_lines lines = {.context = context, .program = program};
  VECTOR_EACH (line, &kernel->debug->lines) {
    if (line->role != OBJECT_ROLE_PLAIN) {
      struct cru_line *counts = api_line_at(&lines, line->location);
      counts->spills += line->role == OBJECT_ROLE_SPILL;
      counts->reloads += line->role == OBJECT_ROLE_RELOAD;
    }
  }
  usage->spill_lines = api_sort_lines(&lines);
  usage->spill_line_count = lines.list.count;
}

static void measure(struct context *context, void *data) {
  struct report *report = data;
  if (!report->program || !report->program->object) {
    context_fail_usage(context, "a report needs a binary that was built or loaded");
  }
  const struct object_program *program = report->program->object;
  struct cru_usage *usages = ARENA_ARRAY(&context->arena, struct cru_usage, program->kernels.count);
  for (uint32_t index = 0; index < program->kernels.count; index++) {
    const struct object_kernel *kernel = &program->kernels.items[index];
    const uint32_t *required = kernel->required_size;
    uint32_t largest = kernel->largest_work_group ? kernel->largest_work_group
                                                  : program->target->largest_work_group;
    usages[index] = (struct cru_usage){
        .kernel = &report->program->description.kernels[index],
        .work_group_size =
            required[0] ? required[0] * required[1] * required[2]
                        : MIN(report->work_group_size ? report->work_group_size : USUAL_WORK_GROUP,
                              largest),
    };
    if (kernel->zebin) {
      measure_gen(context, program, kernel, &usages[index]);
    } else {
      measure_amdgpu(program, kernel, &usages[index]);
    }
    if (kernel->debug) {
      find_spill_lines(context, program, kernel, &usages[index]);
    }
  }
  report->result = (struct cru_report){.kernels = usages, .kernel_count = program->kernels.count};
}

const struct cru_report *cru_report(const struct cru_program *program, uint32_t work_group_size) {
  struct report *report = malloc(sizeof *report);
  if (!report) {
    return &no_memory;
  }
  bool is_built = program && program->status == CRU_SUCCESS;
  *report = (struct report){.program = is_built ? (const struct api_program *)program : NULL,
                            .work_group_size = work_group_size};
  context_initialize(&report->context);
  report->result.status = api_run(&report->context, measure, report);
  report->result.log = context_messages(&report->context);
  return &report->result;
}

void cru_free_report(const struct cru_report *result) {
  if (result && result != &no_memory) {
    struct report *report = (struct report *)result;
    context_release(&report->context);
    free(report);
  }
}
