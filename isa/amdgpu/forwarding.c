// RDNA3's hazards, in which the ALU forwards a stale value. The manual does not list them; the
// patterns and distances are those of LLVM's hazard recogniser and of ACO's notes. Distances count
// vector ALU instructions, and the remedy is s_waitcnt_depctr.
#include "isa/amdgpu/hazard_search.h"
#include "support/bits.h"

static bool is_vector_alu(const struct amdgpu_step *step) {
  return !step->is_absent && amdgpu_is_vector_alu(step->instruction.format);
}

// Memory instructions wait for all vector results.
static bool awaits_results(const struct amdgpu_step *step) {
  return (!step->is_absent && step->instruction.format >= AMDGPU_DS) ||
         (amdgpu_dependencies_met(step) & AMDGPU_ON_VECTOR_RESULTS);
}

enum access { WRITES, READS };

static bool accesses(const struct amdgpu_step *step, enum access access,
                     struct amdgpu_operand operand) {
  struct amdgpu_registers registers;
  amdgpu_list_registers(&step->instruction, &registers);
  unsigned end = access == READS ? registers.count : registers.written_count;
  for (unsigned index = access == READS ? registers.written_count : 0; index < end; index++) {
    if (amdgpu_overlap(registers.items[index], operand)) {
      return !step->is_absent;
    }
  }
  return false;
}

static bool require(struct amdgpu_step *step, enum amdgpu_dependency dependency,
                    const char *hazard) {
  step->dependencies |= dependency;
  step->hazard = hazard;
  return false;
}

static void await_results(const struct amdgpu_search *search, const struct amdgpu_path *path,
                          struct amdgpu_step *step) {
  (void)search;
  (void)path;
  step->dependencies |= AMDGPU_ON_VECTOR_RESULTS;
}

// `phase` counts the transcendental instructions in between.
static bool visit_after_transcendental(struct amdgpu_search *search, struct amdgpu_path *path,
                                       struct amdgpu_step *step) {
  if (awaits_results(step)) {
    return false;
  }
  if (is_vector_alu(step) && accesses(step, READS, search->first->instruction.destination)) {
    return require(step, AMDGPU_ON_VECTOR_RESULTS,
                   "the result of a transcendental instruction is read within 5 vector "
                   "instructions, with no wait for va_vdst(0)");
  }
  path->elapsed += is_vector_alu(step);
  path->phase += is_vector_alu(step) && amdgpu_has(step->instruction.opcode, AMDGPU_TRANSCENDENTAL);
  return path->elapsed <= 5 && path->phase <= 1;
}

static bool reads_result_of(const struct amdgpu_step *reader, const struct amdgpu_step *writer) {
  struct amdgpu_operand result = writer->instruction.destination;
  return amdgpu_is_vgpr(result.code) && accesses(reader, READS, result);
}

enum { MOST_BEFORE_SECOND_WRITE = 2, MOST_AFTER_SECOND_WRITE = 4 };

// Whether the last source to be written came soon enough after the first, and after EXEC changed.
static bool mixes_results(const struct amdgpu_search *search, const struct amdgpu_path *path,
                          const struct amdgpu_step *reader) {
  unsigned last = path->elapsed;
  for (unsigned index = 0; index < path->elapsed; index++) {
    const struct amdgpu_step *writer = &search->steps[path->recent[index]];
    if (accesses(writer, WRITES, search->first->instruction.destination) && !search->is_cautious) {
      return false;
    }
    last = reads_result_of(reader, writer) ? index : last;
  }
  return last < path->elapsed && last + 1 >= path->phase && last <= MOST_BEFORE_SECOND_WRITE &&
         path->elapsed - last - 1 <= MOST_AFTER_SECOND_WRITE;
}

// `phase` is one more than the vector instructions that came before the scalar write of EXEC.
static bool visit_after_result(struct amdgpu_search *search, struct amdgpu_path *path,
                               struct amdgpu_step *step) {
  const struct amdgpu_instruction *instruction = &step->instruction;
  if (awaits_results(step)) {
    return false;
  }
  if (!is_vector_alu(step)) {
    bool writes_exec = amdgpu_has(instruction->opcode, AMDGPU_WRITES_EXEC) ||
                       instruction->destination.code / 2 == AMDGPU_EXEC / 2;
    path->phase = !path->phase && writes_exec && !step->is_absent ? path->elapsed + 1 : path->phase;
    return true;
  }
  if (path->phase && reads_result_of(step, search->first) && mixes_results(search, path, step)) {
    return require(step, AMDGPU_ON_VECTOR_RESULTS,
                   "in wave64, an instruction reads one VGPR written just before a change of EXEC "
                   "and another written just after, with no wait for va_vdst(0)");
  }
  path->recent[path->elapsed++] = path->step;
  return path->elapsed <=
         MOST_BEFORE_SECOND_WRITE + (path->phase ? 1 + MOST_AFTER_SECOND_WRITE : 0);
}

static bool permutes_lanes(enum amdgpu_opcode opcode) {
  return amdgpu_permutes_rows(opcode) || opcode == AMDGPU_V_PERMLANE64_B32;
}

static bool visit_after_cmpx(struct amdgpu_search *search, struct amdgpu_path *path,
                             struct amdgpu_step *step) {
  (void)search;
  (void)path;
  if (is_vector_alu(step) && permutes_lanes(step->instruction.opcode)) {
    return require(step, AMDGPU_ON_ANY_VECTOR_ALU,
                   "v_permlane is the next vector instruction after v_cmpx");
  }
  return !is_vector_alu(step) || step->instruction.opcode == AMDGPU_V_NOP;
}

// Where the path is lost, any permutation may be next.
static void guard_permutations(const struct amdgpu_search *search, const struct amdgpu_path *path,
                               struct amdgpu_step *step) {
  (void)path;
  for (step = search->steps; step < search->steps + search->count; step++) {
    step->dependencies |= permutes_lanes(step->instruction.opcode) && is_vector_alu(step)
                              ? AMDGPU_ON_ANY_VECTOR_ALU
                              : 0;
  }
}

// The SGPRs that a vector instruction reads as a lane mask.
static struct amdgpu_operand mask_read(const struct amdgpu_step *step) {
  const struct amdgpu_instruction *instruction = &step->instruction;
  struct amdgpu_operand mask =
      instruction
          ->sources[amdgpu_opcodes[instruction->opcode].sources[2] == AMDGPU_TYPE_MASK ? 2 : 3];
  return is_vector_alu(step) && mask.code <= AMDGPU_VCC ? mask : (struct amdgpu_operand){0};
}

static enum amdgpu_dependency dependency_on(const struct amdgpu_step *writer,
                                            struct amdgpu_operand written) {
  return !is_vector_alu(writer)       ? AMDGPU_ON_SCALAR_ALU
         : written.code >= AMDGPU_VCC ? AMDGPU_ON_VECTOR_VCC
                                      : AMDGPU_ON_VECTOR_SGPRS;
}

// `phase` is the dependency on the write of the mask once there has been one, and `elapsed` says
// which of its registers that wrote.
static bool visit_after_mask(struct amdgpu_search *search, struct amdgpu_path *path,
                             struct amdgpu_step *step) {
  struct amdgpu_operand mask = mask_read(search->first);
  bool is_alu = is_vector_alu(step) || amdgpu_is_scalar_alu(step->instruction.format);
  if (amdgpu_dependencies_met(step) & (path->phase ? path->phase : AMDGPU_ON_SCALAR_ALU)) {
    return false;
  }
  if (path->phase) {
    mask = (struct amdgpu_operand){.code = mask.code + path->elapsed, .size = 1};
    if (is_alu && accesses(step, READS, mask)) {
      return require(step, path->phase,
                     "in wave64, an SGPR is read as a lane mask, written and read again, with no "
                     "wait for the write (s_waitcnt_depctr)");
    }
    return !accesses(step, WRITES, mask);
  }
  if (accesses(step, WRITES, mask)) {
    path->phase = dependency_on(step, mask);
    path->elapsed = !accesses(step, WRITES, (struct amdgpu_operand){.code = mask.code, .size = 1});
    return is_alu;
  }
  return !is_vector_alu(step) ||
         !accesses(step, READS,
                   (struct amdgpu_operand){.code = AMDGPU_SGPR0, .size = AMDGPU_TTMP0});
}

static uint64_t pairs_of(struct amdgpu_operand operand) {
  return operand.size && operand.code < AMDGPU_TTMP0
             ? low_bits((operand.size + 1) / 2) << operand.code / 2
             : 0;
}

// A compiler waits after every write of an SGPR that may last have been a mask, as LLVM does. At a
// label, that is any that ever is one.
static void wait_after_mask_writes(const struct amdgpu_search *search) {
  struct amdgpu_step *steps = search->steps;
  uint64_t ever = 0;
  for (uint32_t index = 0; index < search->count; index++) {
    ever |= pairs_of(mask_read(&steps[index]));
    steps[index].is_label = false;
  }
  for (uint32_t index = 0; index < search->count; index++) {
    if (steps[index].branch_target < search->count) {
      steps[steps[index].branch_target].is_label = true;
    }
  }
  uint64_t masks = 0;
  for (struct amdgpu_step *step = steps; step + 1 < steps + search->count; step++) {
    const struct amdgpu_instruction *instruction = &step->instruction;
    masks = step->is_label ? ever : masks;
    struct amdgpu_operand written =
        instruction->carry.size ? instruction->carry : instruction->destination;
    if ((pairs_of(written) & masks) && !step->is_absent && instruction->format != AMDGPU_SMEM) {
      struct amdgpu_step *next =
          instruction->opcode == AMDGPU_S_CALL_B64 ? &steps[step->branch_target] : step + 1;
      next->dependencies |= dependency_on(step, written);
      masks &= written.size > 1 ? ~pairs_of(written) : UINT64_MAX;
    }
    masks |= instruction->opcode == AMDGPU_S_CALL_B64 ? ever : pairs_of(mask_read(step));
  }
}

void amdgpu_find_forwarding_hazards(struct amdgpu_search *search) {
  bool is_wave64 = search->target->wave_size == 64;
  if (is_wave64 && search->is_cautious) {
    wait_after_mask_writes(search);
  }
  for (search->first = search->steps; search->first < search->steps + search->count;
       search->first++) {
    const struct amdgpu_instruction *first = &search->first->instruction;
    if (!is_vector_alu(search->first)) {
      continue;
    }
    if (amdgpu_has(first->opcode, AMDGPU_TRANSCENDENTAL)) {
      amdgpu_follow(search, visit_after_transcendental, await_results);
    } else if (amdgpu_has(first->opcode, AMDGPU_WRITES_EXEC)) {
      amdgpu_follow(search, visit_after_cmpx, guard_permutations);
    }
    if (is_wave64 && amdgpu_is_vgpr(first->destination.code)) {
      amdgpu_follow(search, visit_after_result, await_results);
    }
    if (is_wave64 && !search->is_cautious && mask_read(search->first).size) {
      amdgpu_follow(search, visit_after_mask, NULL);
    }
  }
}
