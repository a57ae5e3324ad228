// Turns a kernel's code into operations, once.
#include "sim/gen/core.h"
#include "sim/gen/timing.h"

const struct sim_gen_operation *sim_gen_run_nop(struct sim_gen_machine *machine,
                                                const struct sim_gen_operation *operation) {
  (void)machine;
  return operation + 1;
}

static const struct sim_gen_operation *run_past_end(struct sim_gen_machine *machine,
                                                    const struct sim_gen_operation *operation) {
  (void)operation;
  sim_fault(machine->thread, SIM_NO_LANE,
            "the thread runs into an illegal instruction or off the end of its code");
}

struct sim_gen_operation sim_gen_describe(const struct gen_instruction *instruction,
                                          uint32_t offset) {
  uint32_t lanes = low_bits(instruction->execution_size);
  return (struct sim_gen_operation){
      .instruction = instruction,
      .offset = offset,
      .lanes = lanes,
      .forced = instruction->no_mask ? lanes : 0,
      .lane_count = instruction->execution_size,
      .first_channel = instruction->first_channel,
      .flag_shift = (instruction->flag * 16 + instruction->first_channel) % 64,
      .predicate = instruction->predicate,
      .inverts_predicate = instruction->invert_predicate,
      .is_masked_by_predicate =
          instruction->predicate != GEN_PREDICATE_NONE && instruction->opcode != GEN_SEL,
  };
}

static const char *plan_arithmetic(const struct sim_gen_code *code,
                                   struct sim_gen_operation *operation) {
  const struct gen_operand *destination = &operation->instruction->destination;
  const char *problem = sim_gen_plan_arithmetic(operation);
  sim_gen_handler *own = code->is_gen7 ? sim_gen7_handler(operation->instruction) : NULL;
  if (own) {
    operation->run = own;
  } else if (destination->file == GEN_FILE_ARCHITECTURE && destination->number == GEN_ARF_IP) {
    return "its destination cannot be written";
  } else if (!problem) {
    sim_gen_speed_up(operation);
  }
  return problem;
}

static const char *plan(struct sim_gen_code *code, struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  if (instruction->first_channel + instruction->execution_size > SIM_GEN_LANES) {
    return "its channels go past the thirty-second";
  }
  switch (gen_opcodes[instruction->opcode].form) {
  case GEN_FORM_NONE:
    operation->run = instruction->opcode == GEN_NOP ? sim_gen_run_nop : run_past_end;
    return NULL;
  case GEN_FORM_UNARY:
  case GEN_FORM_BINARY:
  case GEN_FORM_TERNARY:
  case GEN_FORM_MATH:
    return plan_arithmetic(code, operation);
  case GEN_FORM_SEND:
  case GEN_FORM_SPLIT_SEND:
    return sim_gen_plan_send(code->target, operation);
  case GEN_FORM_SYNC:
    operation->run =
        instruction->sync_function == GEN_SYNC_BARRIER ? sim_gen_run_wait : sim_gen_run_nop;
    return instruction->sync_function == GEN_SYNC_HOST ? "no host would notify it" : NULL;
  default:
    if (instruction->opcode == GEN_WAIT) {
      operation->run = sim_gen_run_wait;
      return NULL;
    }
    return sim_gen_plan_branch(code, operation);
  }
}

struct sim_gen_operation *sim_gen_operation_at(const struct sim_gen_code *code, int64_t offset) {
  if (offset < 0 || offset > code->size || offset % GEN_COMPACT_SIZE != 0) {
    return NULL;
  }
  uint32_t index = code->indices[offset / GEN_COMPACT_SIZE];
  return index ? &code->operations[index - 1] : NULL;
}

// Logs each rule that the code breaks, and then returns NULL. What only the simulator cannot do is
// a failure if the code `is_to_run`.
static struct sim_gen_code *decode(struct context *context, const struct target *target,
                                   const char *name, const uint8_t *bytes, size_t size,
                                   bool is_to_run) {
  if (size > INT32_MAX) {
    context_fail(context, NO_LOCATION, "kernel '%s' is longer than a jump reaches", name);
  }
  if (!gen_check(context, target, name, bytes, size)) {
    return NULL;
  }
  struct sim_gen_code *code = ARENA_NEW(&context->arena, struct sim_gen_code);
  code->target = target;
  code->is_gen7 = object_is_gen7(target);
  code->indices = ARENA_ARRAY(&context->arena, uint32_t, size / GEN_COMPACT_SIZE + 1);
  VECTOR(struct gen_instruction) instructions = {0};
  for (size_t end = gen_unpadded_size(bytes, size); code->size < end;) {
    struct gen_instruction instruction;
    REQUIRE(context, !gen_decode(target, bytes + code->size, size - code->size, &instruction));
    VECTOR_PUSH(&context->arena, &instructions, instruction);
    code->indices[code->size / GEN_COMPACT_SIZE] = instructions.count;
    code->size += gen_instruction_size(&instruction);
  }
  VECTOR_PUSH(&context->arena, &instructions, (struct gen_instruction){.opcode = GEN_ILLEGAL});
  code->indices[code->size / GEN_COMPACT_SIZE] = instructions.count;

  code->operations = ARENA_ARRAY(&context->arena, struct sim_gen_operation, instructions.count);
  uint32_t offset = 0;
  for (uint32_t index = 0; index < instructions.count; index++) {
    code->operations[index] = sim_gen_describe(&instructions.items[index], offset);
    code->operations[index].cycles = sim_gen_issue_cycles(target, &instructions.items[index]);
    offset += gen_instruction_size(&instructions.items[index]);
  }
  for (uint32_t index = 0; index < instructions.count; index++) {
    struct sim_gen_operation *operation = &code->operations[index];
    struct gen_instruction original = instructions.items[index];
    const char *problem = code->is_gen7 ? sim_gen7_rewrite(&instructions.items[index]) : NULL;
    problem = problem ? problem : plan(code, operation);
    if (problem && (is_to_run || problem == sim_gen_no_target)) {
      struct text text = {.arena = &context->arena};
      gen_print(&text, target, &original, operation->offset);
      context_fail(context, NO_LOCATION, "cannot run '%s' in kernel '%s' at code offset 0x%x: %s",
                   text_string(&text), name, operation->offset, problem);
    }
  }
  code->footprints = ARENA_ARRAY(&context->arena, struct sim_gen_footprint, instructions.count);
  for (uint32_t index = 0; index < instructions.count; index++) {
    code->footprints[index] = sim_gen_footprint(&code->operations[index], NULL, 0);
  }
  if (target->generation >= 120 && is_to_run) {
    code->checks_marks = !sim_gen_marks_are_proved(context, code, instructions.count);
  } else if (target->generation >= 120) {
    sim_gen_report_races(context, name, code, instructions.count);
  }
  return code;
}

const void *sim_gen_decode(struct context *context, const struct sim_program *program,
                           const struct object_kernel *kernel) {
  const uint8_t *bytes = program->segments[kernel->code_segment].bytes + kernel->code_offset;
  const struct sim_gen_code *code =
      decode(context, program->object->target, kernel->name, bytes, kernel->code_size, true);
  if (!code) {
    context_propagate(context);
  }
  return code;
}

void sim_gen_check(struct context *context, const struct target *target, const char *name,
                   const uint8_t *bytes, size_t size) {
  decode(context, target, name, bytes, size, false);
}
