// Writes each machine instruction as the hardware instructions that its lanes need. Branches are
// never compacted, so every block's offset is final when it is written, and one pass over the
// branches then fills in their targets. If one cannot reach, all is written again with long jumps.
#include "backend/gen/emit.h"

#include "backend/debug.h"
#include "object/zebin.h"

// The instruction cache reads ahead of the last instruction.
enum { PREFETCH_SIZE = 128, CODE_ALIGNMENT = 64 };

struct pending_branch {
  struct gen_instruction instruction;
  uint32_t offset;
  const struct machine_block *jump; // NULL for the next instruction
  const struct machine_block *rejoin;
  const struct gen_function *callee;
};

typedef VECTOR(struct pending_branch) branch_vector;

// Of one function.
struct branches {
  branch_vector pending;
  const struct machine_block *block; // being written
  struct gen_tokens **tokens;        // by block: what forward branches bring there, or NULL
};

static unsigned encode(const struct gen_emitter *emitter, const struct gen_instruction *instruction,
                       uint8_t *bytes) {
  const char *rule = emitter->validates ? gen_broken_rule(emitter->target, instruction) : NULL;
  unsigned size = gen_encode(emitter->target, instruction, bytes);
  rule = rule || size ? rule : "each operand fits its field";
  if (rule) {
    struct text text = {.arena = &emitter->context->arena};
    gen_print(&text, emitter->target, instruction, emitter->kernel->code.length);
    context_fail_internal(emitter->context, "'%s' breaks a hardware rule: %s", text_string(&text),
                          rule);
  }
  return size;
}

static void append(struct gen_emitter *emitter, const struct gen_instruction *instruction) {
  uint8_t bytes[GEN_NATIVE_SIZE];
  text_append(&emitter->kernel->code, bytes, encode(emitter, instruction, bytes));
}

// Sets the instruction's mark, and writes the waits that do not fit it.
static void synchronize(struct gen_emitter *emitter, struct gen_instruction *instruction,
                        bool leaves_order) {
  if (!gen_has_software_scoreboard(emitter->target)) {
    return;
  }
  struct gen_waits waits;
  gen_mark(&emitter->scoreboard, instruction,
           (struct gen_position){emitter->may_lack_lanes &&
                                     !emitter->kernel->description.zebin->needs_unfused_units,
                                 leaves_order},
           &waits);
  for (unsigned index = 0; index < waits.count; index++) {
    append(emitter, &waits.items[index]);
  }
}

static void adapt_to_gen7(const struct gen_emitter *emitter, struct gen_instruction *instruction) {
  struct gen_operand *destination = &instruction->destination;
  if (emitter->masks && !instruction->no_mask && !instruction->predicate &&
      !instruction->condition) {
    instruction->predicate = GEN_PREDICATE_NORMAL;
    instruction->flag = GEN_LANE_MASK_FLAG;
  }
  // The hardware tracks no dependence on these results.
  if (destination->file == GEN_FILE_ARCHITECTURE &&
      (instruction->opcode == GEN_CMP || destination->number >= GEN_ARF_STATE)) {
    instruction->thread_control = GEN_THREAD_SWITCH;
  }
  if (instruction->opcode == GEN_F32TO16) {
    destination->stride = 2;
  }
}

// Broadwell's manual forbids a result of two registers right after fdiv, and Mesa found the same on
// Gen9.
static void separate_from_divide(struct gen_emitter *emitter,
                                 const struct gen_instruction *instruction) {
  struct gen_operand result = instruction->destination;
  if (emitter->follows_divide &&
      (gen_is_send(instruction) ||
       result.offset + (instruction->execution_size * result.stride * gen_types[result.type].size) >
           GEN_REGISTER_SIZE)) {
    append(emitter, &(struct gen_instruction){GEN_NOP, .execution_size = 1});
  }
  emitter->follows_divide = instruction->function == GEN_MATH_FDIV;
}

static unsigned flag_bit(struct gen_operand operand) {
  bool is_flag =
      operand.file == GEN_FILE_ARCHITECTURE && (operand.number & GEN_ARF_KIND_MASK) == GEN_ARF_FLAG;
  return is_flag ? 1U << (operand.number - GEN_ARF_FLAG) : 0;
}

static void follow_flags(struct gen_emitter *emitter, const struct gen_instruction *instruction) {
  unsigned named = 1U << (instruction->flag / 2);
  unsigned read = (instruction->predicate ? named : 0) | flag_bit(instruction->sources[0]) |
                  flag_bit(instruction->sources[1]);
  unsigned written = flag_bit(instruction->destination) |
                     (instruction->condition && instruction->opcode != GEN_SEL ? named : 0);
  emitter->unread_flags = (emitter->unread_flags & ~read) | written;
}

static void write_marked(struct gen_emitter *emitter, struct gen_instruction *instruction) {
  if (gen_is_gen7(emitter->target)) {
    adapt_to_gen7(emitter, instruction);
  }
  separate_from_divide(emitter, instruction);
  synchronize(emitter, instruction, instruction->opcode == GEN_RET);
  follow_flags(emitter, instruction);
  append(emitter, instruction);
}

// Gen9 can hang if a thread ends with a write of a flag under way
// (WaClearArfDependenciesBeforeEot).
void gen_await_flags(struct gen_emitter *emitter) {
  unsigned flags = emitter->dangling_flags | emitter->unread_flags;
  for (unsigned index = 0; index < 2; index++) {
    if (flags >> index & 1) {
      struct gen_operand flag = {.number = GEN_ARF_FLAG + index, .width = 1};
      gen_write(emitter, gen_unmasked_move(1, (struct gen_operand){0}, flag));
    }
  }
}

// Gen12 remembers the sources that it read last, and can miss a write by a predicated send or one
// on the other side of a divergent branch (Wa_16012061344). As in Intel's compiler, a csel that
// changes nothing makes it remember r0 instead.
static void forget_sources(struct gen_emitter *emitter) {
  if (emitter->target->generation == 120) {
    struct gen_operand words = gen_register_region(0, GEN_TYPE_W, 1, 4);
    struct gen_instruction choice = gen_unmasked(GEN_CSEL, 4, words, words, words);
    choice.sources[2] = words;
    choice.condition = GEN_CONDITION_EQUAL;
    write_marked(emitter, &choice);
  }
}

void gen_write_active_lanes(struct gen_emitter *emitter) {
  struct gen_operand any = gen_register_region(0, GEN_TYPE_UW, 0, 1);
  struct gen_instruction clear = gen_unmasked_move(
      1, (struct gen_operand){.number = GEN_ARF_FLAG + 1}, gen_literal(GEN_TYPE_UD, 0));
  write_marked(emitter, &clear);
  write_marked(emitter, &(struct gen_instruction){GEN_CMP, emitter->frame.width,
                                                  .condition = GEN_CONDITION_EQUAL,
                                                  .flag = GEN_LANE_MASK_FLAG,
                                                  .destination = {.type = GEN_TYPE_UW, .stride = 1},
                                                  .sources = {any, any}});
}

// A fused EU may be taken through a block in which it has no lane, and then runs the block's
// unmasked instructions (Wa_1407528679). This predicates one on there being a lane.
static void guard(struct gen_emitter *emitter, struct gen_instruction *instruction) {
  unsigned width = emitter->frame.width;
  if (!emitter->has_guard_flag) {
    gen_write_active_lanes(emitter);
    emitter->has_guard_flag = true;
  }
  instruction->predicate =
      GEN_PREDICATE_ANY_8 + (2 * __builtin_ctz(MAX(width, instruction->execution_size) / 8));
  instruction->flag = GEN_LANE_MASK_FLAG;
}

// Intel's compiler strides even a single narrowed result, since some instructions are otherwise
// unpredictable.
static void stride_single_result(struct gen_instruction *instruction) {
  struct gen_operand *destination = &instruction->destination;
  unsigned ratio =
      gen_types[gen_execution_type(instruction)].size / gen_types[destination->type].size;
  destination->stride = MAX(destination->stride, ratio);
}

void gen_write(struct gen_emitter *emitter, struct gen_instruction instruction) {
  enum gen_form form = gen_opcodes[instruction.opcode].form;
  if (instruction.execution_size == 1 && instruction.destination.file == GEN_FILE_GENERAL &&
      (form == GEN_FORM_UNARY || form == GEN_FORM_BINARY)) {
    stride_single_result(&instruction);
  }
  // No disassembler reads Ivy Bridge's compacted instructions, so none could check them.
  instruction.compacted =
      emitter->target->generation > 70 && form >= GEN_FORM_UNARY &&
      form <= (emitter->target->generation < 120 ? GEN_FORM_MATH : GEN_FORM_TERNARY);
  // An instruction names one flag, and one that has its own only makes a condition or a choice.
  if (emitter->guards && instruction.no_mask && !instruction.predicate && !instruction.condition) {
    guard(emitter, &instruction);
    if (gen_is_send(&instruction) && !gen_is_null(instruction.destination)) {
      forget_sources(emitter);
    }
  }
  write_marked(emitter, &instruction);
}

void gen_write_native(struct gen_emitter *emitter, struct gen_instruction instruction) {
  write_marked(emitter, &instruction);
}

unsigned gen_unit_byte(const struct gen_emitter *emitter, enum gen_operand_kind file, unsigned unit,
                       unsigned bank) {
  const struct gen_frame *frame = &emitter->frame;
  if (file == GEN_UNIFORM) {
    return ((1 + frame->kept_registers) * GEN_REGISTER_SIZE) + (4 * unit);
  }
  return (frame->first_lane_register * GEN_REGISTER_SIZE) +
         ((bank * frame->bank_units + unit) * 4 * gen_bank_width(frame->width));
}

// Gen7 cannot write two registers from a source in one, as interleaving the halves would.
static bool has_halves_apart(const struct gen_emitter *emitter, struct machine_operand operand) {
  return gen_is_gen7(emitter->target) && operand.size == 2;
}

// Bytes from one lane's element to the next.
static unsigned lane_pitch(const struct gen_emitter *emitter, struct machine_operand operand) {
  bool is_packed = operand.kind != GEN_PER_LANE || operand.modifiers & GEN_MODIFIER_PACKED;
  return is_packed                            ? gen_types[gen_type_of(operand)].size
         : has_halves_apart(emitter, operand) ? 4
                                              : 4 * operand.size;
}

struct gen_operand gen_locate(const struct gen_emitter *emitter, struct machine_operand operand,
                              unsigned first_lane, unsigned count) {
  enum gen_type type = gen_type_of(operand);
  struct gen_operand located;
  switch (operand.kind) {
  case GEN_IMMEDIATE:
    return gen_literal(type, operand.immediate);
  case GEN_NULL:
  case GEN_FLAG:
    return (struct gen_operand){
        .type = type, .number = operand.kind == GEN_FLAG ? GEN_ARF_FLAG : GEN_ARF_NULL, .width = 1};
  case GEN_LANE_MASK:
    return gen_flag_operand(GEN_LANE_MASK_FLAG);
  case GEN_LOCAL_ID:
    located = gen_register_region(
        GEN_REGISTER_SIZE + (operand.immediate * MAX(2 * emitter->frame.width, GEN_REGISTER_SIZE)) +
            (2 * first_lane),
        type, 1, count);
    break;
  case GEN_PER_LANE: {
    unsigned lane_size = 4 * operand.size;
    if (has_halves_apart(emitter, operand)) {
      operand.assigned += operand.immediate / 4;
      operand.immediate %= 4;
      lane_size = 4;
    }
    unsigned byte =
        gen_unit_byte(emitter, GEN_PER_LANE, operand.assigned, first_lane / GEN_BANK_WIDTH) +
        (first_lane % GEN_BANK_WIDTH * lane_size);
    located = gen_register_region(byte + operand.immediate, type,
                                  lane_pitch(emitter, operand) / gen_types[type].size,
                                  operand.modifiers & GEN_MODIFIER_FIRST_LANE ? 1 : count);
    break;
  }
  default: {
    unsigned byte =
        operand.kind == GEN_HEADER ? 0 : gen_unit_byte(emitter, GEN_UNIFORM, operand.assigned, 0);
    located = gen_register_region(byte + operand.immediate, type, 0, 1);
  }
  }
  located.negate = operand.modifiers & GEN_MODIFIER_NEGATE;
  located.absolute = operand.modifiers & GEN_MODIFIER_ABSOLUTE;
  return located;
}

static void write_operation(struct gen_emitter *emitter,
                            const struct machine_instruction *instruction, enum gen_opcode opcode) {
  if (emitter->target->lacks_64_bit_integers &&
      gen_types[gen_type_of(instruction->results[0])].size == 8) {
    gen_write_in_halves(emitter, instruction);
    return;
  }
  struct gen_details details = gen_details_of(instruction);
  unsigned lanes = details.is_uniform ? 1 : emitter->frame.width;
  unsigned step = MIN(lanes, details.most_lanes ? details.most_lanes : GEN_BANK_WIDTH);
  if (emitter->target->generation == 70 && (opcode == GEN_CMP || opcode == GEN_MAD)) {
    step = MIN(step, 8);
  }
  // An operand spans at most two registers.
  for (unsigned index = 0; index < machine_operand_count(instruction) && step > 8; index++) {
    step = MIN(step, 2 * GEN_REGISTER_SIZE / lane_pitch(emitter, instruction->results[index]));
  }
  struct gen_instruction part = gen_start_instruction(opcode, details, step);
  for (unsigned lane = 0; lane < lanes; lane += step) {
    part.first_channel = lane;
    part.destination = gen_as_destination(gen_locate(emitter, instruction->results[0], lane, step));
    for (unsigned index = 0; index < instruction->source_count; index++) {
      part.sources[index] = gen_locate(emitter, instruction->sources[index], lane, step);
    }
    gen_write(emitter, part);
  }
}

static bool is_behind(const struct branches *branches, const struct machine_block *target) {
  return target && target->index <= branches->block->index;
}

static void carry_tokens(struct gen_emitter *emitter, struct branches *branches,
                         const struct machine_block *target) {
  if (!target || !gen_has_software_scoreboard(emitter->target)) {
    return;
  }
  struct gen_tokens **tokens = &branches->tokens[target->index];
  if (!*tokens) {
    *tokens = ARENA_NEW(&emitter->context->arena, struct gen_tokens);
  }
  gen_merge_tokens(*tokens, &emitter->scoreboard.tokens);
}

// Reaches any distance, which `patch` fills in. An instruction reads ip as its own address.
static struct gen_instruction far_jump(void) {
  struct gen_instruction sum = gen_unmasked(GEN_ADD, 1, gen_instruction_pointer(),
                                            gen_instruction_pointer(), gen_literal(GEN_TYPE_D, 0));
  sum.thread_control = GEN_THREAD_SWITCH;
  return sum;
}

// Only an unconditional jump may write ip, so a conditional one is jumped over.
static void lengthen(struct gen_emitter *emitter, struct gen_instruction *jump) {
  if (jump->predicate) {
    jump->invert_predicate ^= true;
    jump->jump = 2 * GEN_NATIVE_SIZE;
    append(emitter, jump);
  }
  *jump = far_jump();
}

static void write_branch(struct gen_emitter *emitter, struct branches *branches,
                         struct pending_branch branch) {
  if (branch.instruction.opcode == GEN_JMPI) {
    branch.instruction.execution_size = 1;
    branch.instruction.no_mask = true;
    if (emitter->has_long_jumps) {
      lengthen(emitter, &branch.instruction);
    }
  }
  if (branch.instruction.opcode == GEN_GOTO && branch.instruction.predicate) {
    forget_sources(emitter);
  }
  synchronize(emitter, &branch.instruction,
              branch.callee || is_behind(branches, branch.jump) ||
                  is_behind(branches, branch.rejoin));
  carry_tokens(emitter, branches, branch.jump);
  carry_tokens(emitter, branches, branch.rejoin);
  branch.offset = emitter->kernel->code.length;
  VECTOR_PUSH(&emitter->context->arena, &branches->pending, branch);
  append(emitter, &branch.instruction);
  follow_flags(emitter, &branch.instruction);
  emitter->dangling_flags |= emitter->unread_flags;
  emitter->unread_flags = 0;
  emitter->has_guard_flag = false;
}

// Returns the block that the thread runs on into, if any.
static const struct machine_block *write_terminator(struct gen_emitter *emitter,
                                                    const struct machine_block *block,
                                                    struct branches *branches) {
  enum gen_opcode opcode = gen_opcode_of(block->last);
  struct gen_details details = gen_details_of(block->last);
  const struct machine_block *next = block->edges[MACHINE_LINEAR].successors[0];
  struct pending_branch branch = {gen_start_instruction(opcode, details, emitter->frame.width),
                                  .jump = block->edges[MACHINE_LINEAR].successors[1]};
  bool jumps_to_next = branch.jump && branch.jump->index == block->index + 1;
  // A loop repeats by one jump, wherever its exit is.
  if (opcode == GEN_JMPI && (jumps_to_next || next->index <= block->index)) {
    const struct machine_block *other = branch.jump;
    branch.instruction.invert_predicate ^= true;
    branch.jump = next;
    next = other;
  } else if (opcode == GEN_GOTO) {
    // Before Gen11, the lanes whose predicate is false are the ones that a goto parks.
    bool parks_false = emitter->target->generation < 110;
    branch.instruction.invert_predicate ^= parks_false;
    branch.rejoin = details.join->head;
    if (!details.test.predicate) {
      if (parks_false) {
        gen_write(emitter, gen_unmasked_move(1, (struct gen_operand){.number = GEN_ARF_FLAG},
                                             gen_literal(GEN_TYPE_UD, UINT32_MAX)));
        branch.instruction.predicate = GEN_PREDICATE_NORMAL;
      }
      branch.jump = next;
      next = NULL;
    } else if (jumps_to_next && branch.jump == branch.rejoin && next->index <= block->index) {
      // A backward goto repeats a loop with the other lanes, and parks these right after itself.
      branch.instruction.branch_control = true;
      branch.instruction.invert_predicate = !details.test.is_inverted;
      branch.rejoin = next;
      next = NULL;
    }
  }
  write_branch(emitter, branches, branch);
  return next;
}

// Uniform arithmetic may run with no lane: it only makes values that nothing then uses. A message
// or an indirect read must not take its address from those.
static bool needs_guard(const struct machine_instruction *instruction) {
  unsigned opcode = gen_opcode_of(instruction);
  return opcode == GEN_SEND || opcode == GEN_SEQUENCE_FENCE ||
         (opcode == GEN_SEQUENCE_GATHER && gen_details_of(instruction).is_uniform);
}

static void start_block(struct gen_emitter *emitter, const struct machine_block *block,
                        struct branches *branches) {
  const struct gen_function *function = emitter->function;
  branches->block = block;
  if (branches->tokens[block->index]) {
    gen_merge_tokens(&emitter->scoreboard.tokens, branches->tokens[block->index]);
  }
  emitter->has_guard_flag = false;
  bool is_divergent = !function->source->kernel || function->lanes[block->source->index].waiting;
  emitter->may_lack_lanes = is_divergent && gen_has_fused_units(emitter->target);
  emitter->has_parked_lanes = is_divergent && gen_is_gen7(emitter->target);
}

static bool needs_mask(const struct machine_instruction *instruction) {
  unsigned opcode = gen_opcode_of(instruction);
  return opcode == GEN_SEND || opcode == GEN_SEQUENCE_GATHER ||
         (instruction->result_count && instruction->results[0].flags & MACHINE_UPDATES);
}

// Gen7's call has only two channels, but there the hardware has no lanes to keep track of.
static void write_call(struct gen_emitter *emitter, struct branches *branches,
                       const struct gen_function *callee) {
  struct pending_branch call = {
      {GEN_CALL, emitter->frame.width, .destination = gen_return_address(emitter)},
      .callee = callee};
  if (gen_is_gen7(emitter->target)) {
    gen_write_native(emitter, gen_unmasked(GEN_ADD, 1, gen_return_address(emitter),
                                           gen_instruction_pointer(),
                                           gen_literal(GEN_TYPE_D, 2 * GEN_NATIVE_SIZE)));
    call.instruction = far_jump();
  }
  write_branch(emitter, branches, call);
  gen_write_thread_switch(emitter);
}

static void write_block(struct gen_emitter *emitter, const struct machine_block *block,
                        struct branches *branches) {
  start_block(emitter, block, branches);
  const struct machine_block *next = block->edges[MACHINE_LINEAR].successors[0];
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    unsigned opcode = gen_opcode_of(instruction);
    backend_mark(emitter->kernel, emitter->kernel->code.length, instruction);
    emitter->guards = emitter->may_lack_lanes && !block->is_edge && needs_guard(instruction);
    emitter->masks = emitter->has_parked_lanes && needs_mask(instruction);
    if (instruction->opcode < MACHINE_FIRST_TARGET_OPCODE) {
      gen_write_transfer(emitter, instruction);
    } else if (opcode >= GEN_OPCODE_COUNT) {
      gen_write_sequence(emitter, instruction);
    } else if (opcode == GEN_SEND) {
      gen_write_send(emitter, instruction);
    } else if (opcode == GEN_CALL) {
      write_call(emitter, branches, gen_details_of(instruction).callee);
    } else if (gen_opcodes[opcode].form < GEN_FORM_JUMP) {
      write_operation(emitter, instruction, opcode);
    } else {
      next = write_terminator(emitter, block, branches);
    }
  }
  if (next && next->index != block->index + 1) {
    write_branch(emitter, branches, (struct pending_branch){{.opcode = GEN_JMPI}, .jump = next});
  }
}

static void patch(struct gen_emitter *emitter, struct pending_branch *branch) {
  if (branch->instruction.opcode == GEN_ADD) {
    branch->instruction.sources[1].immediate = (uint32_t)branch->instruction.jump;
  } else if (!gen_reaches(emitter->target, &branch->instruction)) {
    emitter->needs_long_jumps = true;
    return;
  }
  encode(emitter, &branch->instruction, (uint8_t *)emitter->kernel->code.bytes + branch->offset);
}

static void write_function(struct gen_emitter *emitter, struct gen_function *function,
                           branch_vector *calls) {
  struct arena *arena = &emitter->context->arena;
  uint32_t *offsets = ARENA_ARRAY(arena, uint32_t, function->code->blocks.count);
  struct branches branches = {
      .tokens = ARENA_ARRAY(arena, struct gen_tokens *, function->code->blocks.count)};
  emitter->function = function;
  function->code_offset = emitter->kernel->code.length;
  MACHINE_EACH_BLOCK (block, function->code) {
    offsets[block->index] = emitter->kernel->code.length;
    write_block(emitter, block, &branches);
  }
  VECTOR_EACH (branch, &branches.pending) {
    if (branch->callee) {
      VECTOR_PUSH(arena, calls, *branch);
      continue;
    }
    branch->instruction.jump =
        branch->jump ? (int32_t)(offsets[branch->jump->index] - branch->offset) : GEN_NATIVE_SIZE;
    branch->instruction.rejoin =
        branch->rejoin ? (int32_t)(offsets[branch->rejoin->index] - branch->offset) : 0;
    patch(emitter, branch);
  }
}

static void write_functions(struct gen_emitter *emitter, struct gen_functions functions) {
  branch_vector calls = {0};
  // Callees follow the kernel's end in the code, and may leave either flag unread.
  emitter->dangling_flags = functions.count > 1 ? 3 : 0;
  if (emitter->kernel->debug) {
    emitter->kernel->debug->tables.frame.private_offset = emitter->frame.private_offset;
    emitter->kernel->debug->tables.frame.private_stride = emitter->frame.private_stride;
  }
  for (uint32_t index = functions.count; index-- > 0;) {
    write_function(emitter, &functions.items[index], &calls);
  }
  VECTOR_EACH (call, &calls) {
    call->instruction.jump = (int32_t)(call->callee->code_offset - call->offset);
    patch(emitter, call);
  }
}

// Fused EUs part at a goto and meet at a join. They can take neither a jmpi, nor a call, nor the
// unmasked moves on an edge each by itself. Nor would a loop's uniform code stop without a lane.
static bool suits_fused_units(struct gen_functions functions) {
  MACHINE_EACH_BLOCK (block, functions.items[0].code) {
    struct machine_block *const *successors = block->edges[MACHINE_LINEAR].successors;
    unsigned opcode = block->last ? gen_opcode_of(block->last) : GEN_NOP;
    bool runs_on = !successors[0] || successors[0]->index == block->index + 1 ||
                   (opcode == GEN_GOTO && !successors[1]);
    if (block->is_edge || block->loop || opcode == GEN_JMPI || !runs_on) {
      return false;
    }
  }
  return functions.count == 1;
}

void gen_emit_kernel(struct gen_emitter *emitter, struct gen_functions functions) {
  struct text *code = &emitter->kernel->code;
  emitter->kernel->description.zebin->needs_unfused_units =
      gen_has_fused_units(emitter->target) && !suits_fused_units(functions);
  struct backend_kernel unwritten = *emitter->kernel;
  write_functions(emitter, functions);
  if (emitter->needs_long_jumps) {
    *emitter->kernel = unwritten;
    emitter->has_long_jumps = true;
    write_functions(emitter, functions);
  }
  text_append_zeros(code, align_up(code->length + PREFETCH_SIZE, CODE_ALIGNMENT) - code->length);
}
