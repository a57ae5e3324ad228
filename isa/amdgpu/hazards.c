// From each instruction that starts a hazard, follows every path for as many wait states as the
// hazard lasts. The rows are those of the Vega manual's "Required Software-inserted Wait States"
// that concern the instructions in our tables.
#include "isa/amdgpu/hazards.h"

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
  return amdgpu_is_vector_memory(instruction->format) ? sources_in(instruction, false)
                                                      : (struct ranges){0};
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

// A hazard exists where the registers of `first` overlap those of a later `second`.
static const struct hazard {
  struct ranges (*first)(const struct amdgpu_instruction *);
  struct ranges (*second)(const struct amdgpu_instruction *);
  uint8_t wait_states;
  const char *description;
} hazards[] = {
    {hardware_register_written, hardware_register_used, 2,
     "a hardware register is used within 2 wait states of s_setreg"},
    {scalars_from_vector_alu, masks_tested_for_zero, 5,
     "VCCZ or EXECZ is read within 5 wait states of a vector ALU write of the mask"},
    {scalars_from_vector_alu, lane_select, 4,
     "a lane select is read within 4 wait states of a vector ALU write"},
    {scalars_from_vector_alu, division_scale, 4,
     "v_div_fmas reads VCC within 4 wait states of a vector ALU write"},
    {wide_store_data, vgprs_from_vector_alu, 1,
     "the data of a store of more than 8 bytes is overwritten with no wait state"},
    {scalars_from_vector_alu, scalars_of_vector_memory, 5,
     "a vector memory instruction reads an SGPR within 5 wait states of a vector ALU write"},
    {vgprs_from_vector_alu, vgprs_of_dpp, 2,
     "DPP reads a VGPR within 2 wait states of a vector ALU write"},
    {scalars_from_vector_alu, exec_of_dpp, 5,
     "DPP runs within 5 wait states of a vector ALU write of EXEC"},
    {scalars_from_scalar_alu, relative_index, 1,
     "a relative move reads M0 with no wait state after its write"},
};

enum { LONGEST_HAZARD = 5 };

const char *amdgpu_describe_hazard(unsigned hazard) {
  return hazards[hazard].description;
}

unsigned amdgpu_remedies(const struct amdgpu_step *step,
                         struct amdgpu_instruction remedies[AMDGPU_MOST_REMEDIES]) {
  remedies[0] = (struct amdgpu_instruction){
      .opcode = AMDGPU_S_NOP, .format = AMDGPU_SOPP, .immediate = step->missing - 1};
  return step->missing > 0;
}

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

static void follow(struct amdgpu_step *steps, uint32_t count, uint32_t start, unsigned hazard) {
  const struct hazard *row = &hazards[hazard];
  struct ranges registers = row->first(&steps[start].instruction);
  if (is_empty(registers)) {
    return;
  }
  // Each step takes one path and leaves at most one more behind.
  struct path {
    uint32_t step;
    unsigned elapsed;
  } paths[LONGEST_HAZARD + 2] = {{.step = start + 1}};
  for (unsigned pending = 1; pending > 0;) {
    struct path path = paths[--pending];
    if (path.step >= count || path.elapsed + steps[path.step].missing >= row->wait_states) {
      continue;
    }
    struct amdgpu_step *step = &steps[path.step];
    const struct amdgpu_instruction *instruction = &step->instruction;
    if ((step->may_end >> hazard & 1) && overlap(registers, row->second(instruction))) {
      step->missing = row->wait_states - path.elapsed;
      step->hazard = hazard;
      continue;
    }
    if (step->returns) {
      step->missing = MAX(step->missing, row->wait_states - path.elapsed - 1);
    }
    unsigned elapsed = path.elapsed + step->missing + !step->is_absent +
                       (instruction->opcode == AMDGPU_S_NOP ? instruction->immediate & 0xf : 0);
    if (step->branch_target != AMDGPU_NO_STEP) {
      paths[pending++] = (struct path){.step = step->branch_target, .elapsed = elapsed};
    }
    if (!amdgpu_has(instruction->opcode, AMDGPU_ENDS_FLOW)) {
      paths[pending++] = (struct path){.step = path.step + 1, .elapsed = elapsed};
    }
  }
}

void amdgpu_find_hazards(const struct target *target, struct amdgpu_step *steps, uint32_t count) {
  (void)target;
  unsigned possible = 0;
  for (uint32_t index = 0; index < count; index++) {
    unsigned may_end = 0;
#pragma GCC unroll 16
    for (unsigned hazard = 0; hazard < ARRAY_LENGTH(hazards); hazard++) {
      may_end |= (unsigned)!is_empty(hazards[hazard].second(&steps[index].instruction)) << hazard;
    }
    steps[index].missing = 0;
    steps[index].may_end = may_end;
    possible |= may_end;
  }
  for (uint32_t index = 0; index < count; index++) {
    for (unsigned rest = possible; rest; rest &= rest - 1) {
      follow(steps, count, index, __builtin_ctz(rest));
    }
  }
}
