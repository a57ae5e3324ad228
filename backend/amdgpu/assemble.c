// Encodes the listing, with its waits and wait states. Branches are short until the code turns out
// too large for one, and then the layout is made again.
#include "backend/amdgpu/delays.h"
#include "backend/amdgpu/passes.h"
#include "backend/debug.h"

struct assembler {
  struct amdgpu_compilation *compilation;
  struct text *code;
  uint32_t *starts;             // of each step, with what precedes it
  uint32_t *branches;           // where each branch itself starts
  uint32_t counter_end;         // of the latest s_getpc, which is the address that it gives
  struct amdgpu_delays *delays; // NULL where the target needs none
};

void amdgpu_relative_address(struct amdgpu_instruction sequence[AMDGPU_RELATIVE_ADDRESS_LENGTH],
                             unsigned pair, int64_t distance) {
  sequence[0] = (struct amdgpu_instruction){.opcode = AMDGPU_S_GETPC_B64,
                                            .format = AMDGPU_SOP1,
                                            .destination = {.code = pair, .size = 2}};
  for (unsigned half = 0; half < 2; half++) {
    struct amdgpu_operand sum = {.code = pair + half, .size = 1};
    sequence[1 + half] =
        (struct amdgpu_instruction){.opcode = half ? AMDGPU_S_ADDC_U32 : AMDGPU_S_ADD_U32,
                                    .format = AMDGPU_SOP2,
                                    .destination = sum,
                                    .sources = {sum, {.code = AMDGPU_LITERAL, .size = 1}},
                                    .immediate = (int32_t)(distance >> (32 * half))};
  }
}

static unsigned encode(const struct assembler *assembler,
                       const struct amdgpu_instruction *instruction, uint32_t *words) {
  const struct amdgpu_compilation *compilation = assembler->compilation;
  unsigned count = amdgpu_encode(compilation->target, instruction, words);
  if (!count) {
    struct text text = {.arena = &compilation->context->arena};
    amdgpu_print(&text, compilation->target, instruction);
    context_fail_internal(compilation->context,
                          "an operand or modifier of '%s' does not fit its encoding",
                          text_string(&text));
  }
  return count;
}

static struct amdgpu_instruction control(enum amdgpu_opcode opcode, int32_t immediate) {
  return (struct amdgpu_instruction){
      .opcode = opcode, .format = AMDGPU_SOPP, .immediate = (int16_t)immediate};
}

static void append(struct assembler *assembler, struct amdgpu_instruction instruction) {
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  if (assembler->delays) {
    amdgpu_announce_delay(assembler->delays, assembler->compilation->target, &instruction,
                          assembler->code);
  }
  text_append(assembler->code, words, encode(assembler, &instruction, words) * sizeof *words);
  if (instruction.opcode == AMDGPU_S_GETPC_B64) {
    assembler->counter_end = assembler->code->length;
  }
}

enum { LONG_JUMP_DWORDS = 6, LONGEST_BRANCH = LONG_JUMP_DWORDS + 3 + AMDGPU_LONGEST_INSTRUCTION };
enum { WAIT_FOR_SCALAR_WRITES = (int16_t)0xff9e }; // s_waitcnt_depctr

// A long one goes through VCC and SCC, which carry nothing between blocks. Returns its dwords.
static unsigned encode_branch(const struct assembler *assembler, uint32_t index,
                              uint32_t words[LONGEST_BRANCH]) {
  const struct amdgpu_step *step = &assembler->compilation->steps.items[index];
  enum amdgpu_opcode opcode = step->instruction.opcode;
  int64_t distance =
      (int64_t)assembler->starts[step->branch_target] - assembler->branches[index] - 4;
  if (!assembler->compilation->notes.items[index].is_long_branch) {
    struct amdgpu_instruction branch = step->instruction;
    branch.immediate = (int16_t)(distance / 4); // patch_branches sees whether it reaches
    return encode(assembler, &branch, words);
  }
  // In RDNA3's wave64, a scalar write to what was just read as a lane mask needs a wait.
  const struct target *target = assembler->compilation->target;
  bool guards_writes = amdgpu_is_rdna3(target) && target->wave_size == 64;
  struct amdgpu_instruction sequence[AMDGPU_RELATIVE_ADDRESS_LENGTH + 4];
  unsigned count = 0;
  bool calls = opcode == AMDGPU_S_CALL_B64;
  if (opcode != AMDGPU_S_BRANCH && !calls) {
    sequence[count++] =
        control(amdgpu_opposite_branch(opcode), LONG_JUMP_DWORDS + 2 * guards_writes);
    distance -= 4;
  }
  struct amdgpu_instruction address[AMDGPU_RELATIVE_ADDRESS_LENGTH];
  amdgpu_relative_address(address, AMDGPU_VCC, distance);
  for (unsigned part = 0; part < ARRAY_LENGTH(address); part++) {
    sequence[count++] = address[part];
    if (guards_writes && part != 1) {
      sequence[count++] = control(AMDGPU_S_WAITCNT_DEPCTR, WAIT_FOR_SCALAR_WRITES);
    }
  }
  sequence[count++] =
      (struct amdgpu_instruction){.opcode = calls ? AMDGPU_S_SWAPPC_B64 : AMDGPU_S_SETPC_B64,
                                  .destination = step->instruction.destination,
                                  .format = AMDGPU_SOP1,
                                  .sources = {{.code = AMDGPU_VCC, .size = 2}}};
  unsigned length = 0;
  for (unsigned part = 0; part < count; part++) {
    length += encode(assembler, &sequence[part], words + length);
  }
  return length;
}

// A relocation is relative to its own literal.
static void relocate(struct assembler *assembler, const struct ir_object *object, bool is_high) {
  VECTOR_PUSH(&assembler->compilation->context->arena, &assembler->compilation->kernel->relocations,
              (struct backend_relocation){.kind = is_high ? OBJECT_RELOCATION_RELATIVE_HIGH
                                                          : OBJECT_RELOCATION_RELATIVE_LOW,
                                          .offset = assembler->code->length - 4,
                                          .object = object,
                                          .addend = (int64_t)assembler->code->length - 4 -
                                                    assembler->counter_end});
}

// An s_waitcnt is one wait state.
static void append_remedies(struct assembler *assembler, struct amdgpu_step step, bool has_waited) {
  struct amdgpu_instruction remedies[AMDGPU_MOST_REMEDIES];
  step.missing -= has_waited && step.missing > 0;
  unsigned count = amdgpu_remedies(&step, remedies);
  for (unsigned index = 0; index < count; index++) {
    append(assembler, remedies[index]);
  }
}

static void lay_out(struct assembler *assembler) {
  struct amdgpu_compilation *compilation = assembler->compilation;
  assembler->code->length = 0;
  compilation->kernel->relocations.count = 0;
  if (assembler->delays) {
    memset(assembler->delays, 0, sizeof *assembler->delays);
  }
  for (uint32_t index = 0; index < compilation->steps.count; index++) {
    const struct amdgpu_step *step = &compilation->steps.items[index];
    const struct amdgpu_note *note = &compilation->notes.items[index];
    assembler->starts[index] = assembler->code->length;
    if (assembler->delays && (note->is_branch_target || step->branch_target != AMDGPU_NO_STEP)) {
      assembler->delays->open_end = 0;
    }
    if (note->waits) {
      append(assembler,
             control(AMDGPU_S_WAITCNT, amdgpu_pack_wait(compilation->target, note->wait)));
    }
    if (note->waits_for_stores) {
      append(assembler,
             (struct amdgpu_instruction){.opcode = AMDGPU_S_WAITCNT_VSCNT,
                                         .format = AMDGPU_SOPK,
                                         .sources = {{.code = AMDGPU_NULL, .size = 1}},
                                         .immediate = note->wait.counts[AMDGPU_VS_COUNTER]});
    }
    if (step->missing > note->waits || step->dependencies) {
      append_remedies(assembler, *step, note->waits);
    }
    if (step->branch_target != AMDGPU_NO_STEP) {
      uint32_t words[LONGEST_BRANCH];
      assembler->branches[index] = assembler->code->length;
      text_append_zeros(assembler->code, encode_branch(assembler, index, words) * sizeof *words);
    } else if (!step->is_absent) {
      append(assembler, step->instruction);
    }
    if (note->object) {
      relocate(assembler, note->object, step->instruction.opcode == AMDGPU_S_ADDC_U32);
    }
  }
}

// Returns whether all branches reach. If not, marks the others as long.
static bool patch_branches(struct assembler *assembler) {
  struct amdgpu_compilation *compilation = assembler->compilation;
  bool all_reach = true;
  for (uint32_t index = 0; index < compilation->steps.count; index++) {
    uint32_t target = compilation->steps.items[index].branch_target;
    if (target == AMDGPU_NO_STEP) {
      continue;
    }
    uint32_t words[LONGEST_BRANCH];
    size_t size = encode_branch(assembler, index, words) * sizeof *words;
    memcpy(assembler->code->bytes + assembler->branches[index], words, size);
    int64_t dwords = ((int64_t)assembler->starts[target] - assembler->branches[index]) / 4 - 1;
    struct amdgpu_note *note = &compilation->notes.items[index];
    if (dwords != (int16_t)dwords && !note->is_long_branch) {
      note->is_long_branch = true;
      all_reach = false;
    }
  }
  return all_reach;
}

void amdgpu_assemble(struct amdgpu_compilation *compilation) {
  struct context *context = compilation->context;
  struct arena_mark mark = arena_mark(&context->scratch);
  uint32_t count = compilation->steps.count;
  struct assembler assembler = {.compilation = compilation,
                                .code = &compilation->kernel->code,
                                .starts = ARENA_ARRAY(&context->scratch, uint32_t, count),
                                .branches = ARENA_ARRAY(&context->scratch, uint32_t, count)};
  if (amdgpu_is_rdna3(compilation->target)) {
    assembler.delays = ARENA_NEW(&context->scratch, struct amdgpu_delays);
  }
  assembler.code->arena = &context->arena;
  amdgpu_find_hazards(compilation->target, compilation->steps.items, count);
  do {
    lay_out(&assembler);
  } while (!patch_branches(&assembler));
  backend_move_marks(compilation->kernel, assembler.starts, count);
  arena_rewind(&context->scratch, mark);
}
