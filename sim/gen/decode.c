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

// Gen7's instructions are rewritten in place.
static void plan_all(struct context *context, struct gen_code *listing, struct sim_gen_code *code) {
  for (uint32_t index = 0; index < listing->count; index++) {
    struct sim_gen_operation *operation = &code->operations[index];
    struct gen_instruction original = listing->instructions[index];
    const char *problem = code->is_gen7 ? sim_gen7_rewrite(&listing->instructions[index]) : NULL;
    problem = problem ? problem : plan(code, operation);
    if (problem) {
      struct text text = {.arena = &context->arena};
      gen_print(&text, code->target, &original, operation->offset);
      context_fail(context, NO_LOCATION, "cannot run '%s' in kernel '%s' at code offset 0x%x: %s",
                   text_string(&text), listing->name, operation->offset, problem);
    }
  }
}

const void *sim_gen_decode(struct context *context, const struct sim_program *program,
                           const struct object_kernel *kernel) {
  const struct target *target = program->object->target;
  const uint8_t *bytes = program->segments[kernel->code_segment].bytes + kernel->code_offset;
  struct gen_code *listing = gen_read_code(context, target, kernel->name, bytes, kernel->code_size);
  if (!listing) {
    context_propagate(context);
    return NULL;
  }
  struct sim_gen_code *code = ARENA_NEW(&context->arena, struct sim_gen_code);
  *code = (struct sim_gen_code){
      .target = target,
      .operations = ARENA_ARRAY(&context->arena, struct sim_gen_operation, listing->count),
      .listing = listing,
      .is_gen7 = gen_is_gen7(target)};
  for (uint32_t index = 0; index < listing->count; index++) {
    const struct gen_instruction *instruction = &listing->instructions[index];
    code->operations[index] = sim_gen_describe(instruction, listing->offsets[index]);
    code->operations[index].cycles = sim_gen_issue_cycles(target, instruction);
  }
  plan_all(context, listing, code);
  code->footprints = gen_trace_footprints(&context->arena, listing);
  code->checks_marks =
      gen_needs_marks(target) && !gen_marks_are_proved(context, listing, code->footprints);
  return code;
}
