// GFX9's hazards. From each instruction that starts one, follows every path for as many wait states
// as it lasts. The rows are those of the Vega manual's "Required Software-inserted Wait States" and
// of the CDNA2 manual's "Required NOPs" that concern the instructions in our tables.
#include "isa/amdgpu/hazard_search.h"
#include "support/bits.h"

// Registers by operand code. Hardware registers, which s_setreg names, follow them.
struct range {
  uint16_t first;
  uint16_t size;
};

struct ranges {
  struct range items[AMDGPU_SOURCE_COUNT];
};

enum { HARDWARE_REGISTERS = AMDGPU_CODE_COUNT };

static const struct range vcc = {AMDGPU_VCC, 2};
static const struct range exec = {AMDGPU_EXEC, 2};

static struct range range_if(bool condition, struct amdgpu_operand operand) {
  return (struct range){operand.code, condition ? operand.size : 0};
}

static struct ranges only_if(bool condition, struct range range) {
  return (struct ranges){{{range.first, condition ? range.size : 0}}};
}

static struct ranges sources_in(const struct amdgpu_instruction *instruction, bool vgprs) {
  struct ranges ranges;
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    unsigned code = instruction->sources[index].code;
    ranges.items[index] = range_if(vgprs ? amdgpu_is_vgpr(code) : amdgpu_is_scalar_register(code),
                                   instruction->sources[index]);
  }
  return ranges;
}

static struct ranges hardware_register_written(const struct amdgpu_instruction *instruction) {
  return only_if(instruction->opcode == AMDGPU_S_SETREG_B32 ||
                     instruction->opcode == AMDGPU_S_SETREG_IMM32_B32,
                 (struct range){HARDWARE_REGISTERS + (instruction->immediate & 63), 1});
}

static struct ranges hardware_register_used(const struct amdgpu_instruction *instruction) {
  struct ranges ranges = hardware_register_written(instruction);
  ranges.items[0].size |= instruction->opcode == AMDGPU_S_GETREG_B32;
  return ranges;
}

static struct ranges scalars_from_vector_alu(const struct amdgpu_instruction *instruction) {
  if (!amdgpu_is_vector_alu(instruction->format)) {
    return (struct ranges){0};
  }
  struct ranges ranges = only_if(amdgpu_has(instruction->opcode, AMDGPU_WRITES_EXEC), exec);
  ranges.items[1] =
      range_if(!amdgpu_is_vgpr(instruction->destination.code), instruction->destination);
  ranges.items[2] = range_if(true, instruction->carry);
  return ranges;
}

static struct ranges vgprs_from_vector_alu(const struct amdgpu_instruction *instruction) {
  return (struct ranges){
      {range_if(amdgpu_is_vector_alu(instruction->format) &&
                    amdgpu_is_vgpr(instruction->destination.code),
                instruction->destination),
       range_if(instruction->opcode == AMDGPU_V_SWAP_B32, instruction->sources[0])}};
}

static struct ranges scalars_from_scalar_alu(const struct amdgpu_instruction *instruction) {
  return (struct ranges){
      {range_if(amdgpu_is_scalar_alu(instruction->format), instruction->destination)}};
}

static struct ranges masks_tested_for_zero(const struct amdgpu_instruction *instruction) {
  struct ranges ranges = {0};
  for (unsigned index = 0; index < 3 && amdgpu_is_vector_alu(instruction->format); index++) {
    unsigned code = instruction->sources[index].code;
    if (code == AMDGPU_VCCZ || code == AMDGPU_EXECZ) {
      ranges.items[index] = code == AMDGPU_VCCZ ? vcc : exec;
    }
  }
  return ranges;
}

static struct ranges lane_select(const struct amdgpu_instruction *instruction) {
  return (struct ranges){{range_if(instruction->opcode == AMDGPU_V_READLANE_B32 ||
                                       instruction->opcode == AMDGPU_V_WRITELANE_B32,
                                   instruction->sources[1])}};
}

static struct ranges division_scale(const struct amdgpu_instruction *instruction) {
  return only_if(instruction->opcode == AMDGPU_V_DIV_FMAS_F32 ||
                     instruction->opcode == AMDGPU_V_DIV_FMAS_F64,
                 vcc);
}

// Exempt are buffer stores with an SGPR offset, and images, whose descriptors are all 256 bits.
static struct ranges wide_store_data(const struct amdgpu_instruction *instruction) {
  struct amdgpu_operand data = instruction->sources[AMDGPU_DATA];
  bool is_late = instruction->format >= AMDGPU_FLAT ||
                 (instruction->format == AMDGPU_MUBUF &&
                  !amdgpu_is_scalar_register(instruction->sources[AMDGPU_SCALAR_OFFSET].code));
  return (struct ranges){{range_if(is_late && data.size > 2, data)}};
}

static struct ranges scalars_of_vector_memory(const struct amdgpu_instruction *instruction) {
  if (!amdgpu_is_vector_memory(instruction->format)) {
    return (struct ranges){0};
  }
  struct ranges ranges = sources_in(instruction, false);
  ranges.items[AMDGPU_ADDRESS] = exec;
  return ranges;
}

static struct ranges vgprs_of_dpp(const struct amdgpu_instruction *instruction) {
  return instruction->format == AMDGPU_DPP ? sources_in(instruction, true) : (struct ranges){0};
}

static struct ranges exec_of_dpp(const struct amdgpu_instruction *instruction) {
  return only_if(instruction->format == AMDGPU_DPP, exec);
}

static struct ranges relative_index(const struct amdgpu_instruction *instruction) {
  return only_if(amdgpu_has(instruction->opcode, AMDGPU_READS_M0), (struct range){AMDGPU_M0, 1});
}

static bool is_mfma(const struct amdgpu_instruction *instruction) {
  return amdgpu_has(instruction->opcode, AMDGPU_MULTIPLIES_MATRICES);
}

static bool is_double_mfma(const struct amdgpu_instruction *instruction) {
  return is_mfma(instruction) && amdgpu_opcodes[instruction->opcode].sources[0] == AMDGPU_TYPE_F64;
}

static bool is_dot(const struct amdgpu_instruction *instruction) {
  return amdgpu_has(instruction->opcode, AMDGPU_DOT_PRODUCT);
}

static struct ranges vgprs_from_plain_alu(const struct amdgpu_instruction *instruction) {
  return is_mfma(instruction) || is_dot(instruction) ? (struct ranges){0}
                                                     : vgprs_from_vector_alu(instruction);
}

static struct ranges mfma_factors(const struct amdgpu_instruction *instruction) {
  return (struct ranges){{range_if(is_mfma(instruction), instruction->sources[0]),
                          range_if(is_mfma(instruction), instruction->sources[1])}};
}

static struct ranges mfma_addend(const struct amdgpu_instruction *instruction) {
  struct amdgpu_operand addend = instruction->sources[2];
  return (struct ranges){{range_if(is_mfma(instruction) && amdgpu_is_vgpr(addend.code), addend)}};
}

static struct ranges mfma_sources(const struct amdgpu_instruction *instruction) {
  return is_mfma(instruction) ? sources_in(instruction, true) : (struct ranges){0};
}

static struct ranges mfma_result(const struct amdgpu_instruction *instruction) {
  return (struct ranges){{range_if(is_mfma(instruction), instruction->destination)}};
}

static struct ranges dot_result(const struct amdgpu_instruction *instruction) {
  return (struct ranges){{range_if(is_dot(instruction), instruction->destination)}};
}

static struct ranges exec_of_mfma(const struct amdgpu_instruction *instruction) {
  return only_if(is_mfma(instruction), exec);
}

static struct ranges exec_of_double_mfma(const struct amdgpu_instruction *instruction) {
  return only_if(is_double_mfma(instruction), exec);
}

static struct ranges exec_of_double_fma(const struct amdgpu_instruction *instruction) {
  return only_if(
      instruction->opcode == AMDGPU_V_FMA_F64 || instruction->opcode == AMDGPU_V_FMAC_F64, exec);
}

static struct ranges vgprs_read_by_others(const struct amdgpu_instruction *instruction) {
  return is_mfma(instruction) ? (struct ranges){0} : sources_in(instruction, true);
}

static struct ranges vgprs_written_by_others(const struct amdgpu_instruction *instruction) {
  struct amdgpu_operand written = instruction->destination;
  return (struct ranges){
      {range_if(!is_mfma(instruction) && amdgpu_is_vgpr(written.code), written)}};
}

static struct ranges vgprs_of_memory(const struct amdgpu_instruction *instruction) {
  return instruction->format >= AMDGPU_DS ? sources_in(instruction, true) : (struct ranges){0};
}

static unsigned passes_of(const struct amdgpu_step *step) {
  return amdgpu_matrix_shape(step->instruction.opcode).passes;
}

static unsigned until_result(const struct amdgpu_step *first, const struct amdgpu_step *second) {
  (void)second;
  return passes_of(first) == 4 ? 6 : passes_of(first) + 3;
}

static unsigned until_read(const struct amdgpu_step *first, const struct amdgpu_step *second) {
  bool is_slower = is_double_mfma(&first->instruction) && second->instruction.format >= AMDGPU_DS;
  return !is_slower ? until_result(first, second) : passes_of(first) == 4 ? 9 : 18;
}

// A result is forwarded to the next product's addend if it is exactly that.
static unsigned until_accumulation(const struct amdgpu_step *first,
                                   const struct amdgpu_step *second) {
  struct amdgpu_operand result = first->instruction.destination;
  struct amdgpu_operand addend = second->instruction.sources[2];
  bool takes_doubles = is_double_mfma(&second->instruction);
  if (result.code == addend.code && result.size == addend.size) {
    return passes_of(first) == 4 && takes_doubles ? 4 : 0;
  }
  if (is_double_mfma(&first->instruction)) {
    return !takes_doubles ? 0 : passes_of(first) == 4 ? 4 : 9;
  }
  return passes_of(first) + takes_doubles;
}

static unsigned until_addend_is_read(const struct amdgpu_step *first,
                                     const struct amdgpu_step *second) {
  (void)second;
  return is_double_mfma(&first->instruction) ? 0 : passes_of(first) - 1;
}

static unsigned unless_same_opcode(const struct amdgpu_step *first,
                                   const struct amdgpu_step *second) {
  return first->instruction.opcode == second->instruction.opcode ? 0 : 3;
}

static unsigned unless_accumulated(const struct amdgpu_step *first,
                                   const struct amdgpu_step *second) {
  const struct amdgpu_operand *factors = second->instruction.sources;
  struct amdgpu_operand result = first->instruction.destination;
  return amdgpu_overlap(result, factors[0]) || amdgpu_overlap(result, factors[1])
             ? 3
             : unless_same_opcode(first, second);
}

// The hardware's own two wait states are lost when an MFMA on doubles comes between.
static unsigned across_double_mfma(const struct amdgpu_step *first,
                                   const struct amdgpu_step *second) {
  return second == first + 2 && is_double_mfma(&first[1].instruction) ? 2 : 0;
}

// A hazard exists where the registers of `first` overlap those of a later `second`.
static const struct hazard {
  struct ranges (*first)(const struct amdgpu_instruction *);
  struct ranges (*second)(const struct amdgpu_instruction *);
  uint8_t wait_states;
  const char *description;
  // Where the instructions decide the number, of which `wait_states` is then the highest.
  unsigned (*decide)(const struct amdgpu_step *first, const struct amdgpu_step *second);
} hazards[] = {
    {hardware_register_written, hardware_register_used, 2,
     "a hardware register is used within 2 wait states of s_setreg", NULL},
    {scalars_from_vector_alu, masks_tested_for_zero, 5,
     "VCCZ or EXECZ is read within 5 wait states of a vector ALU write of the mask", NULL},
    {scalars_from_vector_alu, lane_select, 4,
     "a lane select is read within 4 wait states of a vector ALU write", NULL},
    {scalars_from_vector_alu, division_scale, 4,
     "v_div_fmas reads VCC within 4 wait states of a vector ALU write", NULL},
    {wide_store_data, vgprs_from_vector_alu, 1,
     "the data of a store of more than 8 bytes is overwritten with no wait state", NULL},
    {scalars_from_vector_alu, scalars_of_vector_memory, 5,
     "a vector memory instruction reads an SGPR or EXEC within 5 wait states of a vector ALU write",
     NULL},
    {vgprs_from_vector_alu, vgprs_of_dpp, 2,
     "DPP reads a VGPR within 2 wait states of a vector ALU write", NULL},
    {scalars_from_vector_alu, exec_of_dpp, 5,
     "DPP runs within 5 wait states of a vector ALU write of EXEC", NULL},
    {scalars_from_scalar_alu, relative_index, 1,
     "a relative move reads M0 with no wait state after its write", NULL},
    {vgprs_from_plain_alu, mfma_sources, 2,
     "an MFMA reads a register within 2 wait states of a vector ALU write", NULL},
    {scalars_from_vector_alu, exec_of_mfma, 4,
     "an MFMA runs within 4 wait states of a vector ALU write of EXEC", NULL},
    {mfma_result, mfma_factors, 19,
     "an MFMA multiplies the result of another after too few wait states", until_result},
    {mfma_result, mfma_addend, 17,
     "an MFMA adds to a part of the result of another after too few wait states",
     until_accumulation},
    {mfma_result, vgprs_read_by_others, 19,
     "the result of an MFMA is read after too few wait states", until_read},
    {mfma_result, vgprs_written_by_others, 19,
     "the result of an MFMA is overwritten after too few wait states", until_result},
    {mfma_addend, vgprs_written_by_others, 15,
     "source 2 of an MFMA is overwritten after too few wait states", until_addend_is_read},
    {exec_of_double_mfma, exec_of_double_fma, 2,
     "a multiply-add of doubles runs within 2 wait states of an MFMA on doubles", NULL},
    {vgprs_from_vector_alu, vgprs_of_memory, 2,
     "a memory instruction reads a VGPR with an MFMA on doubles as its only wait state",
     across_double_mfma},
    {dot_result, vgprs_read_by_others, 3,
     "the result of a dot product is read within 3 wait states", unless_accumulated},
    {dot_result, vgprs_written_by_others, 3,
     "the result of a dot product is overwritten within 3 wait states", unless_same_opcode},
};

enum { VEGA_HAZARDS = 9 }; // the rest are those of the matrix cores

static bool is_empty(struct ranges ranges) {
  return !(ranges.items[0].size | ranges.items[1].size | ranges.items[2].size |
           ranges.items[3].size);
}

static bool overlap(struct ranges first, struct ranges second) {
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    for (unsigned inner = 0; inner < AMDGPU_SOURCE_COUNT; inner++) {
      struct range a = first.items[index];
      struct range b = second.items[inner];
      if (MAX(a.first, b.first) < MIN(a.first + a.size, b.first + b.size)) {
        return true;
      }
    }
  }
  return false;
}

struct question {
  unsigned hazard;
  struct ranges registers;
};

static bool visit(struct amdgpu_search *search, struct amdgpu_path *path,
                  struct amdgpu_step *step) {
  const struct question *question = search->question;
  const struct hazard *row = &hazards[question->hazard];
  const struct amdgpu_instruction *instruction = &step->instruction;
  if ((step->may_end >> question->hazard & 1) &&
      overlap(question->registers, row->second(instruction))) {
    unsigned needed = row->decide ? row->decide(search->first, step) : row->wait_states;
    if (path->elapsed + step->missing < needed) {
      step->missing = needed - path->elapsed;
      step->hazard = row->description;
    }
  }
  path->elapsed += step->missing + !step->is_absent +
                   (instruction->opcode == AMDGPU_S_NOP ? instruction->immediate & 0xf : 0);
  return path->elapsed < row->wait_states;
}

static void end_at(const struct amdgpu_search *search, const struct amdgpu_path *path,
                   struct amdgpu_step *step) {
  const struct question *question = search->question;
  step->missing += hazards[question->hazard].wait_states - path->elapsed;
}

static inline unsigned possible_ends(const struct amdgpu_instruction *instruction, unsigned first,
                                     unsigned end) {
  unsigned may_end = 0;
#pragma GCC unroll 16
  for (unsigned hazard = first; hazard < end; hazard++) {
    may_end |= (unsigned)!is_empty(hazards[hazard].second(instruction)) << hazard;
  }
  return may_end;
}

void amdgpu_find_wait_states(struct amdgpu_search *search) {
  struct amdgpu_step *steps = search->steps;
  bool uses_matrix_cores = false;
  for (uint32_t index = 0; search->target->has_matrix_cores && index < search->count; index++) {
    uses_matrix_cores |= is_mfma(&steps[index].instruction) || is_dot(&steps[index].instruction);
  }
  unsigned possible = 0;
  for (struct amdgpu_step *step = steps; step < steps + search->count; step++) {
    step->may_end = possible_ends(&step->instruction, 0, VEGA_HAZARDS);
    if (uses_matrix_cores) {
      step->may_end |= possible_ends(&step->instruction, VEGA_HAZARDS, ARRAY_LENGTH(hazards));
    }
    possible |= step->may_end;
  }
  struct question question;
  search->question = &question;
  for (search->first = steps; search->first < steps + search->count; search->first++) {
    for (unsigned rest = possible; rest; rest &= rest - 1) {
      question.hazard = __builtin_ctz(rest);
      question.registers = hazards[question.hazard].first(&search->first->instruction);
      if (!is_empty(question.registers)) {
        amdgpu_follow(search, visit, end_at);
      }
    }
  }
  search->question = NULL;
}
