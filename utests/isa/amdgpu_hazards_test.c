// Our remedies for hazards are those that LLVM's recogniser inserts, for every pair from a list.
#include "isa/amdgpu/hazard_search.h"
#include "support/bits.h"
#include "utests/isa/filter.h"
#include "utests/suite.h"

#include <stdlib.h>

// In LLVM's machine IR, but that #a4:16 stands for 16 accumulation registers from a4 on.
#define EXEC ", implicit $exec"
#define MODE ", implicit $mode" EXEC
#define MFMA(result, name, factors, addend)                                                        \
  result " = V_MFMA_" name " " factors ", " addend ", 0, 0, 0" MODE
#define MOVE(to, from) to " = V_MOV_B32_e32 " from EXEC
#define DOT(name, to, factor, addend)                                                              \
  to " = V_DOT4_" name " 8, " factor ", 8, #v9:1, 8, " addend ", 0, 0, 0" EXEC

static const char *const matrix_list[] = {
    MFMA("#v0:4", "F32_4X4X1F32_vgprcd_e64", "#v40:1, #v41:1", "#v0:4"),
    MFMA("#v2:4", "F32_4X4X1F32_vgprcd_e64", "#v40:1, #v41:1", "#v2:4"),
    MFMA("#v32:4", "F32_16X16X4F32_vgprcd_e64", "#v0:1, #v41:1", "#v32:4"),
    MFMA("#v32:4", "F32_16X16X16F16_vgprcd_e64", "#v40:2, #v42:2", "#v0:4"),
    MFMA("#v0:16", "I32_16X16X4I8_vgprcd_e64", "#v40:1, #v41:1", "#v16:16"),
    MFMA("#v0:16", "F32_32X32X2F32_vgprcd_e64", "#v40:1, #v41:1", "#v16:16"),
    MFMA("#a0:32", "F32_32X32X1F32_e64", "#v0:1, #v41:1", "#a32:32"),
    MFMA("#v0:2", "F64_4X4X4F64_vgprcd_e64", "#v40:2, #v42:2", "#v0:2"),
    MFMA("#v0:8", "F64_16X16X4F64_vgprcd_e64", "#v40:2, #v42:2", "#v32:8"),
    MOVE("#v0:1", "0"),
    MOVE("#v16:1", "#v0:1"),
    "#v0:1 = V_ACCVGPR_READ_B32_e64 #a0:1" EXEC,
    "#a32:1 = V_ACCVGPR_WRITE_B32_e64 #v0:1" EXEC,
    "#v50:2 = V_FMA_F64_e64 0, #v52:2, 0, #v52:2, 0, #v52:2, 0, 0" MODE,
    DOT("I32_I8", "#v0:1", "#v8:1", "#v0:1"),
    DOT("U32_U8", "#v0:1", "#v0:1", "#v8:1"),
    "GLOBAL_STORE_DWORD #v44:2, #v0:1, 0, 0" EXEC,
    "#v0:1 = DS_READ_B32_gfx9 #v44:1, 0, 0" EXEC,
    "#s0:2 = V_CMPX_EQ_U32_e64 0, #v60:1, implicit-def $exec" EXEC,
    NULL,
};

static const char *const replay_list[] = {
    "#s4:1 = S_LOAD_DWORD_IMM #s0:2, 0, 0",
    "#s0:1 = S_LOAD_DWORD_IMM #s2:2, 0, 0",
    "#v4:1 = GLOBAL_LOAD_DWORD #v0:2, 0, 0" EXEC,
    "#v0:1 = GLOBAL_LOAD_DWORD #v2:2, 0, 0" EXEC,
    "GLOBAL_STORE_DWORD #v6:2, #v8:1, 0, 0" EXEC,
    MOVE("#v9:1", "0"),
    NULL,
};

#define THEN "\n    "
#define FILL THEN MOVE("#v20:1", "0")
#define ROOT(to) to " = V_SQRT_F32_e32 #v9:1" MODE
#define NARROW THEN "$exec = S_MOV_B64 -1" THEN
#define SELECT "#v5:1 = V_CNDMASK_B32_e64 0, #v6:1, 0, #v7:1, #s2:2" EXEC

static const char *const forwarding_list[] = {
    ROOT("#v0:1"),
    ROOT("#v0:1") FILL FILL FILL FILL FILL,
    ROOT("#v0:1") FILL FILL FILL FILL FILL FILL,
    ROOT("#v0:1") THEN ROOT("#v21:1"),
    ROOT("#v0:1") THEN ROOT("#v21:1") THEN ROOT("#v22:1"),
    ROOT("#v0:1") THEN "DS_WRITE_B32_gfx9 #v9:1, #v9:1, 0, 0" EXEC,
    MOVE("#v0:1", "0") NARROW MOVE("#v1:1", "0"),
    MOVE("#v0:1", "0") FILL FILL NARROW MOVE("#v1:1", "0") FILL FILL FILL FILL,
    MOVE("#v0:1", "0") FILL FILL FILL NARROW MOVE("#v1:1", "0"),
    MOVE("#v0:1", "0") NARROW MOVE("#v1:1", "0") FILL FILL FILL FILL FILL,
    "#v2:1 = V_ADD_F32_e32 #v0:1, #v1:1" MODE,
    SELECT,
    "#s2:2 = S_MOV_B64 0",
    "#s2:2 = V_CMP_EQ_U32_e64 0, #v8:1" EXEC,
    "V_CMPX_LE_F32_nosdst_e32 0, #v8:1, implicit-def $exec" MODE,
    "#v3:1 = V_PERMLANE16_B32_e64 0, #v3:1, 0, #s8:1, 0, #s9:1, #v3:1, 0" EXEC,
    NULL,
};

static const struct {
  const char *target;
  unsigned wave_size;
  const char *const *list;
  unsigned least_found;
} cases[] = {
    {"gfx90a", 64, matrix_list, 100},    {"gfx900:xnack+", 64, replay_list, 4},
    {"gfx900", 64, replay_list, 0},      {"gfx1030", 64, forwarding_list, 0},
    {"gfx1100", 32, forwarding_list, 4}, {"gfx1100", 64, forwarding_list, 8},
};

static void append_expanded(struct text *text, const char *line) {
  text_append_string(text, "    ");
  for (char *rest = (char *)line; *rest;) {
    if (*rest != '#') {
      text_append(text, rest++, 1);
      continue;
    }
    char file = rest[1];
    unsigned long first = strtoul(rest + 2, &rest, 10);
    for (unsigned long index = 0, count = strtoul(rest + 1, &rest, 10); index < count; index++) {
      text_format(text, "%c%cgpr%lu", index ? '_' : '$', file, first + index);
    }
  }
  text_append_string(text, "\n");
}

// Reads one function as steps, with LLVM's remedies in the place of ours. Returns their number.
static uint32_t read_function(const struct target *target, struct text code, size_t *offset,
                              struct amdgpu_step *steps) {
  uint32_t count = 0;
  for (struct amdgpu_step step = {0};
       count == 0 || steps[count - 1].instruction.opcode != AMDGPU_S_ENDPGM;) {
    struct amdgpu_instruction *instruction = &step.instruction;
    ck_assert(amdgpu_decode(target, (const uint8_t *)code.bytes + *offset, code.length - *offset,
                            instruction));
    *offset += instruction->size;
    if (instruction->opcode == AMDGPU_S_NOP) {
      step.missing += count ? instruction->immediate + 1 : 0;
    } else if (instruction->opcode == AMDGPU_S_WAITCNT_DEPCTR) {
      step.dependencies = amdgpu_dependencies_met(&step);
    } else if (instruction->opcode == AMDGPU_V_MOV_B32 &&
               instruction->destination.code == instruction->sources[0].code) {
      step.dependencies |= AMDGPU_ON_ANY_VECTOR_ALU;
    } else if (instruction->opcode != AMDGPU_S_DELAY_ALU) {
      step.branch_target = AMDGPU_NO_STEP;
      steps[count++] = step;
      step = (struct amdgpu_step){0};
    }
  }
  return count;
}

START_TEST(remedies_are_llvms) {
  struct context context;
  context_initialize(&context);
  const struct target *target =
      target_with_wave_size(target_find(cases[_i].target), cases[_i].wave_size);
  const char *const *list = cases[_i].list;
  struct text source = {.arena = &context.arena};
  VECTOR(const char *) functions = {0};
  for (size_t first = 0; list[first]; first++) {
    for (size_t second = 0; list[second]; second++) {
      const char *both =
          arena_format(&context.arena, "%s" THEN "%s" THEN "S_ENDPGM 0", list[first], list[second]);
      if (target->wave_size == 64 || !(strstr(both, "#s2:2") || strstr(both, "$exec ="))) {
        text_format(&source, "---\nname: f%u\nbody: |\n  bb.0:\n", functions.count);
        append_expanded(&source, both);
        VECTOR_PUSH(&context.arena, &functions, both);
      }
    }
  }
  const char *command = arena_format(&context.arena,
                                     "llc-22 -mtriple=amdgcn -mcpu=%s -mattr=+wavefrontsize%u%s "
                                     "-start-before=post-RA-hazard-rec -filetype=obj -o - -x mir",
                                     target->processor, target->wave_size,
                                     target->xnack == TARGET_FEATURE_OFF ? ",-xnack" : "");
  struct text code =
      run_filter(&context, command, "| llvm-objcopy-22 -O binary --only-section=.text - -",
                 source.bytes, source.length);
  size_t offset = 0;
  unsigned found = 0;
  VECTOR_EACH (function, &functions) {
    struct amdgpu_step theirs[32];
    struct amdgpu_step ours[32];
    uint32_t count = read_function(target, code, &offset, theirs);
    memcpy(ours, theirs, count * sizeof *ours);
    amdgpu_find_hazards(target, ours, count);
    for (uint32_t index = 0; index < count; index++) {
      ck_assert_msg(ours[index].missing == theirs[index].missing &&
                        ours[index].dependencies == theirs[index].dependencies,
                    "%s\nbefore step %u we have %u and 0x%x, LLVM %u and 0x%x", *function, index,
                    ours[index].missing, ours[index].dependencies, theirs[index].missing,
                    theirs[index].dependencies);
      found += ours[index].missing || ours[index].dependencies;
    }
  }
  ck_assert_uint_ge(found, cases[_i].least_found);
  context_release(&context);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, remedies_are_llvms, 0, ARRAY_LENGTH(cases));
}
