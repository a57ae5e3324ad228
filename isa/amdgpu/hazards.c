// The walk that finds hazards, the clauses that XNACK replays, and the remedies. GFX9's hazards are
// in wait_states.c and RDNA3's in forwarding.c. RDNA2 has none.
#include "isa/amdgpu/hazard_search.h"
#include "support/bits.h"

// A search takes no more branches than this, which keeps the whole linear in the code.
enum { MOST_BRANCHES = 48 };

static bool is_listed(const struct amdgpu_path *paths, unsigned count,
                      const struct amdgpu_path *path) {
  for (const struct amdgpu_path *other = paths; other < paths + count; other++) {
    if (other->step == path->step && other->elapsed == path->elapsed &&
        other->phase == path->phase) {
      return true;
    }
  }
  return false;
}

void amdgpu_follow(struct amdgpu_search *search, amdgpu_visitor *visit, amdgpu_terminator *end_at) {
  struct amdgpu_path paths[MOST_BRANCHES];
  paths[0] = (struct amdgpu_path){.step = search->first - search->steps + 1};
  for (unsigned done = 0, count = 1; done < count; done++) {
    for (struct amdgpu_path path = paths[done]; path.step < search->count; path.step++) {
      struct amdgpu_step *step = &search->steps[path.step];
      if (!visit(search, &path, step)) {
        break;
      }
      struct amdgpu_path taken = path;
      taken.step = step->branch_target;
      bool branches = taken.step != AMDGPU_NO_STEP && !is_listed(paths, count, &taken);
      if (step->returns || (branches && count == MOST_BRANCHES)) {
        if (search->is_cautious) {
          end_at(search, &path, step);
        }
        break;
      }
      if (branches) {
        paths[count++] = taken;
      }
      if (amdgpu_has(step->instruction.opcode, AMDGPU_ENDS_FLOW)) {
        break;
      }
    }
  }
}

struct clause {
  uint64_t written[AMDGPU_CODE_COUNT / 64];
  uint64_t read[AMDGPU_CODE_COUNT / 64];
  bool has_result;
};

// Returns whether the clause now writes a register that it reads.
static bool extend(struct clause *clause, const struct amdgpu_instruction *instruction) {
  struct amdgpu_registers registers;
  amdgpu_list_registers(instruction, &registers);
  clause->has_result |= registers.written_count > 0;
  for (unsigned index = 0; index < registers.count; index++) {
    uint64_t *set = index < registers.written_count ? clause->written : clause->read;
    struct amdgpu_operand operand = registers.items[index];
    for (unsigned code = operand.code; code < MIN(operand.code + operand.size, AMDGPU_CODE_COUNT);
         code++) {
      set[code / 64] |= UINT64_C(1) << code % 64;
    }
  }
  uint64_t both = 0;
  for (unsigned word = 0; word < ARRAY_LENGTH(clause->read); word++) {
    both |= clause->written[word] & clause->read[word];
  }
  return both != 0;
}

// Consecutive scalar loads form a clause, and so do consecutive vector memory instructions. After a
// fault the clause is issued again from its start, so it must leave what it reads as it was: its
// registers, and the memory, which a store might change.
static unsigned clause_kind(const struct amdgpu_step *step) {
  enum amdgpu_format format = step->instruction.format;
  return format == AMDGPU_SMEM ? 1 : amdgpu_is_vector_memory(format) ? 2 : 0;
}

static void break_clauses(const struct amdgpu_search *search) {
  struct clause clause = {0};
  unsigned previous = 0;
  for (struct amdgpu_step *step = search->steps; step < search->steps + search->count; step++) {
    unsigned kind = step->is_absent ? 0 : clause_kind(step);
    bool continues = kind && kind == previous && !step->missing;
    previous = step->is_absent ? previous : kind;
    if (continues) {
      bool stores = amdgpu_has(step->instruction.opcode, AMDGPU_STORES | AMDGPU_ATOMIC);
      step->missing = (clause.has_result && stores) || extend(&clause, &step->instruction);
    }
    if (kind && (!continues || step->missing)) {
      clause = (struct clause){0};
      extend(&clause, &step->instruction);
    }
  }
}

// A checker asks no more than LLVM keeps to, which looks back five instructions for a load.
static void check_clauses(const struct amdgpu_search *search) {
  enum { MEMORY = 5 };
  for (uint32_t index = 1; index < search->count; index++) {
    struct amdgpu_step *step = &search->steps[index];
    struct clause clause = {0};
    for (uint32_t back = 1;
         clause_kind(step) && back <= MIN(index, MEMORY) &&
         clause_kind(step - back) == clause_kind(step) && !(step - back + 1)->missing;
         back++) {
      extend(&clause, &(step - back)->instruction);
    }
    if (clause.has_result && extend(&clause, &step->instruction)) {
      step->missing = 1;
      step->hazard = "with XNACK, consecutive memory instructions may be replayed, so they need a "
                     "wait state between them where one overwrites the address or data of any";
    }
  }
}

static void find(struct amdgpu_search search) {
  for (struct amdgpu_step *step = search.steps; step < search.steps + search.count; step++) {
    step->missing = 0;
    step->dependencies = 0;
    step->hazard = NULL;
  }
  if (!amdgpu_is_rdna(search.target)) {
    amdgpu_find_wait_states(&search);
  } else if (amdgpu_is_rdna3(search.target)) {
    amdgpu_find_forwarding_hazards(&search);
  }
  if (search.target->xnack == TARGET_FEATURE_ON) {
    (search.is_cautious ? break_clauses : check_clauses)(&search);
  }
}

void amdgpu_find_hazards(const struct target *target, struct amdgpu_step *steps, uint32_t count) {
  find((struct amdgpu_search){
      .target = target, .steps = steps, .count = count, .is_cautious = true});
}

void amdgpu_find_certain_hazards(const struct target *target, struct amdgpu_step *steps,
                                 uint32_t count) {
  find((struct amdgpu_search){.target = target, .steps = steps, .count = count});
}

// The fields of s_waitcnt_depctr, in the order of enum amdgpu_dependency. Each waits when it is 0.
static const uint16_t counter_fields[] = {0xf000, 0x0001, 0x0e00, 0x0002};
enum { NO_COUNTER = 0xff9f };

unsigned amdgpu_dependencies_met(const struct amdgpu_step *step) {
  unsigned met = step->dependencies;
  if (step->instruction.opcode == AMDGPU_S_WAITCNT_DEPCTR) {
    for (unsigned index = 0; index < ARRAY_LENGTH(counter_fields); index++) {
      met |= (unsigned)!(step->instruction.immediate & counter_fields[index]) << index;
    }
  }
  return met;
}

static struct amdgpu_instruction control(enum amdgpu_opcode opcode, unsigned immediate) {
  return (struct amdgpu_instruction){
      .opcode = opcode, .format = AMDGPU_SOPP, .immediate = (int16_t)immediate};
}

unsigned amdgpu_remedies(const struct amdgpu_step *step,
                         struct amdgpu_instruction remedies[AMDGPU_MOST_REMEDIES]) {
  enum { LONGEST_NOP = 16 };
  unsigned count = 0;
  for (unsigned rest = step->missing; rest > 0; rest -= MIN(rest, LONGEST_NOP)) {
    remedies[count++] = control(AMDGPU_S_NOP, MIN(rest, LONGEST_NOP) - 1);
  }
  unsigned counters = NO_COUNTER;
  for (unsigned index = 0; index < ARRAY_LENGTH(counter_fields); index++) {
    counters &= step->dependencies >> index & 1 ? ~(unsigned)counter_fields[index] : UINT16_MAX;
  }
  if (counters != NO_COUNTER) {
    remedies[count++] = control(AMDGPU_S_WAITCNT_DEPCTR, counters);
  }
  // v_nop would be dropped before it reached the ALU. A permutation's source has no load pending.
  if (step->dependencies & AMDGPU_ON_ANY_VECTOR_ALU) {
    struct amdgpu_operand source = {.code = step->instruction.sources[0].code, .size = 1};
    remedies[count++] = (struct amdgpu_instruction){.opcode = AMDGPU_V_MOV_B32,
                                                    .format = AMDGPU_VOP1,
                                                    .destination = source,
                                                    .sources = {source}};
  }
  return count;
}
