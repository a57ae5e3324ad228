// Turns a kernel's machine code into operations, once.
//
// A kernel that jumps through a register may reach any code of its segment that is not another
// kernel's, so then all of that is decoded too. Such a function may serve only other kernels, so a
// register past this kernel's allocation, or an unknown instruction, is a fault only when reached.
#include "isa/amdgpu/rules.h"
#include "sim/amdgpu/wave.h"

#include <stdlib.h>

struct range {
  uint64_t start;
  uint64_t end;
};

struct decoder {
  struct context *context;
  const struct object_kernel *kernel;
  const uint8_t *bytes; // of the segment
  struct decoded_kernel *decoded;
  VECTOR(struct operation) operations;
  bool jumps_indirectly;
  bool names_accumulators;
};

const char *sim_amdgpu_describe(const struct wave *wave, const struct operation *operation) {
  struct text text = {.arena = &wave->thread->group->context->arena};
  amdgpu_print(&text, wave->kernel->target, &operation->instruction);
  return text_string(&text);
}

static void complain(struct wave *wave, const struct operation *operation) {
  if (operation->instruction.opcode == AMDGPU_INVALID) {
    sim_fault(wave->thread, SIM_NO_LANE, "%s", operation->complaint);
  }
  sim_fault(wave->thread, SIM_NO_LANE, "'%s' %s", sim_amdgpu_describe(wave, operation),
            operation->complaint);
}

static void make_fault(struct operation *operation, const char *complaint) {
  operation->execute = complain;
  operation->complaint = complaint;
}

// Returns false for a source that has no model.
static bool resolve_source(struct source *source, const struct amdgpu_instruction *instruction,
                           unsigned index) {
  const struct amdgpu_operand *operand = &instruction->sources[index];
  enum amdgpu_opcode opcode = instruction->opcode;
  unsigned code = operand->size && operand->code != AMDGPU_NULL ? operand->code : AMDGPU_ZERO;
  enum amdgpu_type type = index < 3 ? amdgpu_opcodes[opcode].sources[index] : AMDGPU_TYPE_NONE;
  if (index == 3 && operand->size) {
    type = amdgpu_is_vector_alu(instruction->format) ? AMDGPU_TYPE_MASK : AMDGPU_TYPE_B32;
  }
  bool is_mixed = amdgpu_opcodes[opcode].format == AMDGPU_VOP3P && type == AMDGPU_TYPE_F16;
  if (is_mixed && operand->size && !(operand->modifiers & AMDGPU_OP_SEL_HIGH)) {
    type = AMDGPU_TYPE_F32;
  }
  *source = (struct source){.code = AMDGPU_ZERO, .type = type};
  if (amdgpu_is_vgpr(code) || amdgpu_is_scalar_register(code) || code == AMDGPU_SCC) {
    source->code = code;
  } else if (amdgpu_is_inline_constant(code) || code == AMDGPU_LITERAL) {
    source->constant = amdgpu_constant_value(code, type, instruction->immediate);
    if (code == AMDGPU_LITERAL && type == AMDGPU_TYPE_B64 &&
        strstr(amdgpu_opcodes[opcode].name, "_I64")) {
      source->constant = (int64_t)instruction->immediate;
    }
  } else if (code >= AMDGPU_SHARED_BASE && code <= AMDGPU_PRIVATE_LIMIT) {
    bool is_limit = code == AMDGPU_SHARED_LIMIT || code == AMDGPU_PRIVATE_LIMIT;
    source->constant = (code < AMDGPU_PRIVATE_BASE ? LOCAL_APERTURE : PRIVATE_APERTURE) |
                       (is_limit ? UINT32_MAX : 0);
  } else {
    return false;
  }
  return true;
}

static bool is_allocated(struct decoder *decoder, struct amdgpu_operand operand) {
  const struct decoded_kernel *decoded = decoder->decoded;
  if (operand.size && amdgpu_is_agpr(operand.code)) {
    decoder->names_accumulators = true;
    return (uint32_t)operand.code + operand.size <= AMDGPU_AGPR0 + decoded->accumulator_count;
  }
  if (operand.size && amdgpu_is_vgpr(operand.code)) {
    return is_allocated_vector(decoded, operand.code, operand.size);
  }
  uint32_t end = operand.code < amdgpu_sgpr_count(decoded->target)
                     ? decoder->kernel->hsa->allocated_scalar_registers
                     : AMDGPU_ZERO;
  return !operand.size || !amdgpu_is_scalar_register(operand.code) || operand.code == AMDGPU_NULL ||
         (uint32_t)operand.code + operand.size <= end;
}

static operation_function *select_function(const struct target *target,
                                           struct operation *operation) {
  enum amdgpu_format format = operation->instruction.format;
  operation_function *function = amdgpu_is_scalar_alu(format)
                                     ? sim_amdgpu_select_control(target, operation)
                                     : sim_amdgpu_select_cross_lane(operation);
  if (function) {
    return function;
  }
  if (amdgpu_is_scalar_alu(format)) {
    return sim_amdgpu_select_scalar(operation);
  }
  if (amdgpu_has(operation->instruction.opcode, AMDGPU_MULTIPLIES_MATRICES)) {
    return sim_amdgpu_select_matrix(operation);
  }
  return amdgpu_is_vector_alu(format) ? sim_amdgpu_select_vector(target, operation)
                                      : sim_amdgpu_select_memory(target, operation);
}

// Returns why the operation cannot run, or NULL.
static const char *resolve_single(struct decoder *decoder, struct operation *operation) {
  const struct target *target = decoder->decoded->target;
  const struct amdgpu_instruction *instruction = &operation->instruction;
  bool is_modelled = true;
  bool fits =
      is_allocated(decoder, instruction->destination) && is_allocated(decoder, instruction->carry);
  for (unsigned index = 0; index < VECTOR_SOURCES; index++) {
    is_modelled &= resolve_source(&operation->sources[index], instruction, index);
    fits &= is_allocated(decoder, instruction->sources[index]);
  }
  if (!fits) {
    return "names a register past those that the kernel descriptor allocates";
  }
  operation->destination = place_of_result(instruction->destination);
  operation->execute = select_function(target, operation);
  if (!operation->execute || !is_modelled) {
    return "is not simulated";
  }
  if (amdgpu_is_memory(instruction->format)) {
    operation->transfer.counter_use = amdgpu_counter_use(target, instruction);
    operation->transfer.counter_use.out_of_order |=
        operation->transfer.counter_use.is_sampled && decoder->kernel->hsa->samples_out_of_order;
  }
  sim_amdgpu_note_touched(target, operation);
  return NULL;
}

static bool reads_result(const struct amdgpu_instruction *reader,
                         const struct amdgpu_instruction *writer) {
  return reader->sources[0].code == writer->destination.code ||
         reader->sources[1].code == writer->destination.code ||
         reader->sources[2].code == writer->destination.code;
}

// Both halves read before either writes, so the one whose result the other reads goes second.
static const char *resolve_dual(struct decoder *decoder, struct operation *operation) {
  struct amdgpu_instruction instructions[2];
  amdgpu_split_dual(&operation->instruction, instructions);
  bool is_reversed = reads_result(&instructions[1], &instructions[0]);
  bool swaps = is_reversed && reads_result(&instructions[0], &instructions[1]);
  struct operation *halves = ARENA_ARRAY(&decoder->context->arena, struct operation, 2);
  for (unsigned index = 0; index < 2; index++) {
    halves[index] = (struct operation){.offset = operation->offset,
                                       .instruction = instructions[index ^ is_reversed]};
    const char *complaint = resolve_single(decoder, &halves[index]);
    if (complaint) {
      return complaint;
    }
    operation->touched_scalars |= halves[index].touched_scalars;
    operation->touched_vectors |= halves[index].touched_vectors;
  }
  operation->halves = halves;
  operation->execute = swaps ? sim_amdgpu_execute_swapping_dual : sim_amdgpu_execute_dual;
  return NULL;
}

static void resolve(struct decoder *decoder, struct operation *operation) {
  const struct target *target = decoder->decoded->target;
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const char *rule = amdgpu_broken_rule(target, instruction);
  const char *complaint = rule ? arena_format(&decoder->context->arena, "breaks a rule: %s", rule)
                          : instruction->format == AMDGPU_VOPD ? resolve_dual(decoder, operation)
                                                               : resolve_single(decoder, operation);
  if (complaint) {
    operation->touched_scalars = operation->touched_vectors = 0;
    make_fault(operation, complaint);
    return;
  }
  operation->cycles = amdgpu_issue_cycles(target, instruction);
  decoder->jumps_indirectly |= instruction->opcode == AMDGPU_S_SETPC_B64 ||
                               instruction->opcode == AMDGPU_S_SWAPPC_B64 ||
                               instruction->opcode == AMDGPU_S_CALL_B64;
}

// Returns whether every instruction is known.
static bool decode_range(struct decoder *decoder, struct range range) {
  bool is_known = true;
  struct arena *arena = &decoder->context->arena;
  for (uint64_t offset = range.start; offset < range.end;) {
    struct operation operation = {.offset = offset};
    if (amdgpu_decode(decoder->decoded->target, decoder->bytes + offset, range.end - offset,
                      &operation.instruction)) {
      resolve(decoder, &operation);
    } else {
      operation.instruction = (struct amdgpu_instruction){.size = sizeof(uint32_t)};
      make_fault(&operation, "unknown instruction");
      is_known = false;
    }
    offset += operation.instruction.size;
    VECTOR_PUSH(arena, &decoder->operations, operation);
  }
  struct operation guard = {.offset = range.end};
  make_fault(&guard, "execution ran past the end of the code");
  VECTOR_PUSH(arena, &decoder->operations, guard);
  return is_known;
}

static int compare_ranges(const void *left, const void *right) {
  uint64_t first = ((const struct range *)left)->start;
  uint64_t second = ((const struct range *)right)->start;
  return (first > second) - (first < second);
}

static struct range range_of(const struct object_kernel *kernel) {
  return (struct range){.start = kernel->code_offset,
                        .end = kernel->code_offset + kernel->code_size};
}

static void check_range(const struct decoder *decoder, struct range range,
                        struct amdgpu_code code) {
  code.target = decoder->decoded->target;
  code.bytes = decoder->bytes + range.start;
  code.size = range.end - range.start;
  if (!amdgpu_check(decoder->context, &code)) {
    context_propagate(decoder->context);
  }
}

static void decode_functions(struct decoder *decoder, struct range range) {
  if (!decode_range(decoder, range)) {
    return;
  }
  check_range(decoder, range,
              (struct amdgpu_code){.name = arena_format(&decoder->context->arena,
                                                        "the functions from offset 0x%llx",
                                                        (unsigned long long)range.start),
                                   .sgpr_count = AMDGPU_ZERO,
                                   .vgpr_count = AMDGPU_VGPR_COUNT,
                                   .agpr_count = AMDGPU_VGPR_COUNT});
}

static void decode_with_functions(struct decoder *decoder, const struct object_program *object) {
  const struct object_kernel *own = decoder->kernel;
  VECTOR(struct range) kernels = {0};
  VECTOR_EACH (kernel, &object->kernels) {
    if (kernel->code_segment == own->code_segment) {
      VECTOR_PUSH(&decoder->context->arena, &kernels, range_of(kernel));
    }
  }
  uint64_t size = object->segments.items[own->code_segment].stored_size;
  VECTOR_PUSH(&decoder->context->arena, &kernels, (struct range){.start = size, .end = size});
  qsort(kernels.items, kernels.count, sizeof *kernels.items, compare_ranges);
  decoder->operations.count = 0;
  uint64_t offset = 0;
  VECTOR_EACH (kernel, &kernels) {
    if (offset < kernel->start) {
      decode_functions(decoder, (struct range){.start = offset, .end = kernel->start});
    }
    if (kernel->start == own->code_offset && offset <= kernel->start) {
      decode_range(decoder, range_of(own));
    }
    offset = MAX(offset, align_up(kernel->end, sizeof(uint32_t)));
  }
}

const struct operation *sim_amdgpu_find_operation(const struct decoded_kernel *kernel,
                                                  uint64_t offset) {
  // The last with this offset, since a guard shares its own with the code that follows it.
  uint32_t low = 0;
  uint32_t high = kernel->operation_count;
  while (high - low > 1) {
    uint32_t middle = low + (high - low) / 2;
    *(kernel->operations[middle].offset <= offset ? &low : &high) = middle;
  }
  return kernel->operations[low].offset == offset ? &kernel->operations[low] : NULL;
}

static void link_branches(struct decoder *decoder) {
  VECTOR_EACH (operation, &decoder->operations) {
    if (operation->execute != complain &&
        amdgpu_has(operation->instruction.opcode, AMDGPU_BRANCHES)) {
      operation->target = sim_amdgpu_find_operation(
          decoder->decoded, amdgpu_branch_target(&operation->instruction, operation->offset));
      if (!operation->target) {
        make_fault(operation, "branches to where no instruction starts");
      }
    }
  }
}

static void fold_padding(struct decoder *decoder) {
  enum { MOST_FOLDED = 16 };
  VECTOR_EACH (operation, &decoder->operations) {
    enum amdgpu_format format = operation->instruction.format;
    operation->step_cycles = operation->cycles;
    // The others may jump, stop or read the clock. A guard ends each run of code.
    bool goes_on = operation->execute != complain &&
                   (format == AMDGPU_SOP2 || format == AMDGPU_SOPC || format > AMDGPU_SMEM ||
                    operation->execute == sim_amdgpu_wait);
    while (goes_on && operation->padding_count < MOST_FOLDED &&
           operation[operation->padding_count + 1].execute == sim_amdgpu_do_nothing &&
           !operation[operation->padding_count + 1].touched_vectors) {
      operation->step_cycles += operation[++operation->padding_count].cycles;
    }
  }
}

// Past this, a store need not be remembered for the scalar cache's sake.
static uint32_t find_scalar_loads_end(const struct decoder *decoder) {
  uint32_t end = decoder->jumps_indirectly ? UINT32_MAX : 0;
  VECTOR_EACH (operation, &decoder->operations) {
    bool goes_back = operation->execute != complain &&
                     amdgpu_has(operation->instruction.opcode, AMDGPU_BRANCHES) &&
                     operation->target->offset < end;
    if (goes_back || operation->instruction.format == AMDGPU_SMEM) {
      end = MAX(end, operation->offset + 1);
    }
  }
  return end;
}

const void *sim_amdgpu_decode(struct context *context, const struct sim_program *program,
                              const struct object_kernel *kernel) {
  const struct sim_segment *segment = &program->segments[kernel->code_segment];
  const struct hsa_kernel *hsa = kernel->hsa;
  const struct target *target = program->object->target;
  // The simulated device has XNACK off, unless the code insists.
  const struct target *featured = target_with_features(
      target, hsa->xnack == TARGET_FEATURE_ANY ? TARGET_FEATURE_OFF : hsa->xnack, hsa->sramecc);
  target = target_with_wave_size(featured ? featured : target, kernel->lane_count);
  const char *rule = hsa_broken_rule(program->object->target, kernel);
  if (rule) {
    context_fail(context, NO_LOCATION, "the descriptor of kernel '%s' %s", kernel->name, rule);
  }
  uint32_t vector_count =
      hsa->accumulator_offset ? hsa->accumulator_offset : hsa->allocated_vector_registers;
  struct decoded_kernel *decoded = ARENA_NEW(&context->arena, struct decoded_kernel);
  *decoded = (struct decoded_kernel){
      .target = target,
      .segment_address = segment->address,
      .vector_count = MIN(vector_count, AMDGPU_VGPR_COUNT),
      .accumulator_count = MIN(hsa->allocated_vector_registers - vector_count, AMDGPU_VGPR_COUNT),
      .flat_scratch = amdgpu_is_rdna(target) ? RDNA_FLAT_SCRATCH : AMDGPU_FLAT_SCRATCH,
      .has_two_caches = amdgpu_is_rdna(target) && !hsa->stays_on_compute_unit,
  };
  struct decoder decoder = {
      .context = context, .kernel = kernel, .bytes = segment->bytes, .decoded = decoded};
  check_range(&decoder, range_of(kernel),
              (struct amdgpu_code){.name = kernel->name,
                                   .sgpr_count = kernel->hsa->allocated_scalar_registers,
                                   .vgpr_count = decoded->vector_count,
                                   .agpr_count = decoded->accumulator_count});
  decode_range(&decoder, range_of(kernel));
  if (decoder.jumps_indirectly) {
    decode_with_functions(&decoder, program->object);
  }
  decoded->operations = decoder.operations.items;
  decoded->operation_count = decoder.operations.count;
  decoded->accumulator_count = decoder.names_accumulators ? decoded->accumulator_count : 0;
  // The firmware that preloads arguments skips the code that would load them.
  decoded->entry = sim_amdgpu_find_operation(
      decoded, kernel->code_offset + (hsa->preload_count ? HSA_ENTRY_ALIGNMENT : 0));
  if (!decoded->entry) {
    context_fail(context, NO_LOCATION, "kernel '%s' lies inside another", kernel->name);
  }
  link_branches(&decoder);
  fold_padding(&decoder);
  decoded->scalar_loads_end = find_scalar_loads_end(&decoder);
  return decoded;
}
