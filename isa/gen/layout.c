#include "isa/gen/layout.h"

#define BITS GEN_BIT_RANGE
#define BIT(position) {position, 1}
#define TYPE(name) (GEN_TYPE_##name + 1)

// The two sources are laid out alike, a dword apart.
#define SOURCE(start)                                                                              \
  .number = BITS((start) + 12, (start) + 5), .offset = BITS((start) + 4, start),                   \
  .absolute = BIT((start) + 13), .negate = BIT((start) + 14), .indirect = BIT((start) + 15),       \
  .stride = BITS((start) + 17, (start) + 16), .width = BITS((start) + 20, (start) + 18),           \
  .vertical_stride = BITS((start) + 24, (start) + 21), .upper_half = BIT((start) + 4),             \
  .channels = BITS((start) + 3, start), .upper_channels = BITS((start) + 19, (start) + 16)

#define GEN7_SOURCE(start)                                                                         \
  SOURCE(start), .address_register = BITS((start) + 12, (start) + 10),                             \
      .address_offset = BITS((start) + 9, start)

#define GEN8_SOURCE(start)                                                                         \
  SOURCE(start), .address_register = BITS((start) + 12, (start) + 9),                              \
      .address_offset = BITS((start) + 8, start)

#define TERNARY_SOURCE(start)                                                                      \
  .replicate = BIT(start), .channels = BITS((start) + 8, (start) + 1),                             \
  .dword = BITS((start) + 11, (start) + 9), .number = BITS((start) + 19, (start) + 12)

#define GEN8_TERNARY_SOURCE(start)                                                                 \
  TERNARY_SOURCE(start), .type = BITS(45, 43), .word = BIT((start) + 20)

#define MODIFIERS(start) .absolute = BIT(start), .negate = BIT((start) + 1)

#define ALIGN16_CONTROLS                                                                           \
  .opcode = BITS(6, 0), .align16 = BIT(8), .quarter = BITS(13, 12),                                \
  .thread_control = BITS(15, 14), .predicate = BITS(19, 16), .invert_predicate = BIT(20),          \
  .execution_size = BITS(23, 21), .condition = BITS(27, 24), .writes_accumulator = BIT(28),        \
  .compacted = BIT(29), .breakpoint = BIT(30), .saturate = BIT(31), .immediate = BITS(127, 96)

#define DESTINATION                                                                                \
  .number = BITS(60, 53), .offset = BITS(52, 48), .stride = BITS(62, 61), .indirect = BIT(63),     \
  .upper_half = BIT(52), .channels = BITS(51, 48)

#define TERNARY_DESTINATION .channels = BITS(52, 49), .dword = BITS(55, 53), .number = BITS(63, 56)

#define GEN7_LAYOUT(unit)                                                                          \
  {                                                                                                \
      ALIGN16_CONTROLS,                                                                            \
      .is_gen7 = true,                                                                             \
      .jump_index_unit = (unit),                                                                   \
      .no_mask = BIT(9),                                                                           \
      .no_dependency_clear = BIT(10),                                                              \
      .no_dependency_check = BIT(11),                                                              \
      .nibble = BIT(47),                                                                           \
      .flag = BITS(90, 89),                                                                        \
      .ternary_flag = BITS(34, 33),                                                                \
      .jump = BITS(111, 96),                                                                       \
      .rejoin = BITS(127, 112),                                                                    \
      .destination = {DESTINATION, .file = BITS(33, 32), .type = BITS(36, 34),                     \
                      .address_register = BITS(60, 58), .address_offset = BITS(57, 48)},           \
      .sources = {{.file = BITS(38, 37), .type = BITS(41, 39), GEN7_SOURCE(64)},                   \
                  {.file = BITS(43, 42), .type = BITS(46, 44), GEN7_SOURCE(96)}},                  \
      .ternary_destination = {TERNARY_DESTINATION, .type = BITS(45, 44)},                          \
      .ternary_sources = {{MODIFIERS(36), TERNARY_SOURCE(64), .type = BITS(43, 42)},               \
                          {MODIFIERS(38), TERNARY_SOURCE(85), .type = BITS(43, 42)},               \
                          {MODIFIERS(40), TERNARY_SOURCE(106), .type = BITS(43, 42)}},             \
      .send = {.end_of_thread = BIT(127), .descriptor = BITS(126, 96)},                            \
      .types = {.registers = {TYPE(UD), TYPE(D), TYPE(UW), TYPE(W), TYPE(UB), TYPE(B), TYPE(DF),   \
                              TYPE(F)},                                                            \
                .immediates = {TYPE(UD), TYPE(D), TYPE(UW), TYPE(W), TYPE(UV), TYPE(VF), TYPE(V),  \
                               TYPE(F)},                                                           \
                .ternary = {TYPE(F), TYPE(D), TYPE(UD), TYPE(DF)}},                                \
      .compaction = &gen7_compaction,                                                              \
  }

static const struct gen_layout ivy_bridge_layout = GEN7_LAYOUT(GEN_COMPACT_SIZE);
static const struct gen_layout haswell_layout = GEN7_LAYOUT(1);

static const struct gen_layout gen9_layout = {
    ALIGN16_CONTROLS,
    .no_dependency_clear = BIT(9),
    .no_dependency_check = BIT(10),
    .nibble = BIT(11),
    .flag = BITS(33, 32),
    .no_mask = BIT(34),
    .long_immediate = BITS(127, 64),
    .jump = BITS(127, 96),
    .rejoin = BITS(95, 64),
    .destination = {DESTINATION, .file = BITS(36, 35), .type = BITS(40, 37),
                    .address_register = BITS(60, 57), .address_offset = BITS(56, 48),
                    .address_sign = BIT(47)},
    .sources =
        {
            {.file = BITS(42, 41), .type = BITS(46, 43), .address_sign = BIT(95), GEN8_SOURCE(64)},
            {.file = BITS(90, 89), .type = BITS(94, 91), .address_sign = BIT(121), GEN8_SOURCE(96)},
        },
    .ternary_destination = {TERNARY_DESTINATION, .type = BITS(48, 46)},
    .ternary_sources =
        {
            {MODIFIERS(37), GEN8_TERNARY_SOURCE(64)},
            {MODIFIERS(39), .is_half = BIT(36), GEN8_TERNARY_SOURCE(85)},
            {MODIFIERS(41), .is_half = BIT(35), GEN8_TERNARY_SOURCE(106)},
        },
    .send =
        {
            .end_of_thread = BIT(127),
            .descriptor = BITS(126, 96),
            .extended_nibbles = {BITS(67, 64), BITS(83, 80), BITS(88, 85), BITS(94, 91)},
            .split_destination_file = BIT(35),
            .split_file = BIT(36),
            .split_number = BITS(51, 44),
            .split_length = BITS(67, 64),
            .split_extended = BITS(95, 80),
            .descriptor_in_register = BIT(77),
            .extended_in_register = BIT(61),
            .extended_register = BITS(82, 80),
        },
    .types =
        {
            .registers = {TYPE(UD), TYPE(D), TYPE(UW), TYPE(W), TYPE(UB), TYPE(B), TYPE(DF),
                          TYPE(F), TYPE(UQ), TYPE(Q), TYPE(HF)},
            .immediates = {TYPE(UD), TYPE(D), TYPE(UW), TYPE(W), TYPE(UV), TYPE(VF), TYPE(V),
                           TYPE(F), TYPE(UQ), TYPE(Q), TYPE(DF), TYPE(HF)},
            .ternary = {TYPE(F), TYPE(D), TYPE(UD), TYPE(DF), TYPE(HF)},
        },
    .compaction = &gen9_compaction,
};

#define GEN12_REGISTER(start)                                                                      \
  .file = BIT((start) + 2), .offset = BITS((start) + 7, (start) + 3),                              \
  .number = BITS((start) + 15, (start) + 8)

#define GEN12_OPERAND(start)                                                                       \
  GEN12_REGISTER(start), .stride = BITS((start) + 1, start),                                       \
      .address_offset = BITS((start) + 11, (start) + 2),                                           \
      .address_register = BITS((start) + 15, (start) + 12)

#define GEN12_SOURCE(start)                                                                        \
  GEN12_OPERAND(start), .indirect = BIT((start) + 16), .width = BITS((start) + 19, (start) + 17),  \
      .vertical_stride = BITS((start) + 23, (start) + 20)

static const struct gen_layout gen12_layout = {
    .is_gen12 = true,
    .opcode = BITS(6, 0),
    .mark = BITS(15, 8),
    .execution_size = BITS(18, 16),
    .nibble = BIT(19),
    .quarter = BITS(21, 20),
    .flag = BITS(23, 22),
    .predicate = BITS(27, 24),
    .invert_predicate = BIT(28),
    .compacted = BIT(29),
    .breakpoint = BIT(30),
    .no_mask = BIT(31),
    .thread_control = BIT(32),
    .writes_accumulator = BIT(33),
    .saturate = BIT(34),
    .condition = BITS(95, 92),
    .immediate = BITS(127, 96),
    .jump = BITS(127, 96),
    .rejoin = BITS(95, 64),
    .destination = {.indirect = BIT(35), .type = BITS(39, 36), GEN12_OPERAND(48)},
    .sources =
        {
            {.type = BITS(43, 40), .is_immediate = BIT(46), MODIFIERS(44), GEN12_SOURCE(64)},
            {.type = BITS(91, 88), .is_immediate = BIT(47), MODIFIERS(120), GEN12_SOURCE(96)},
        },
    .align1_destination = {.type = BITS(39, 36), .stride = BIT(48), GEN12_REGISTER(48)},
    .align1_sources =
        {
            {{.type = BITS(42, 40), .is_immediate = BIT(46), MODIFIERS(44), GEN12_OPERAND(64)},
             .vertical_stride = {BIT(35), BIT(43)},
             .immediate = BITS(79, 64)},
            {{.type = BITS(90, 88), MODIFIERS(86), GEN12_OPERAND(96)},
             .vertical_stride = {BIT(83), BIT(91)}},
            {{.type = BITS(82, 80), .is_immediate = BIT(47), MODIFIERS(84), GEN12_OPERAND(112)},
             .immediate = BITS(127, 112)},
        },
    .send =
        {
            .end_of_thread = BIT(34),
            .descriptor_in_register = BIT(48),
            .extended_in_register = BIT(49),
            .extended_register = BITS(42, 40),
            .descriptor_pieces = {BITS(91, 81), BITS(121, 113), BITS(55, 51), BITS(71, 67),
                                  BITS(123, 122)},
            .extended_pieces = {BITS(103, 99), BITS(47, 35), BITS(65, 64), BITS(97, 96),
                                BITS(127, 124)},
        },
    // Two bits of size, one for signed and one for float.
    .types =
        {
            .registers = {TYPE(UB), TYPE(UW), TYPE(UD), TYPE(UQ), TYPE(B), TYPE(W), TYPE(D),
                          TYPE(Q), 0, TYPE(HF), TYPE(F), TYPE(DF)},
            .immediates = {TYPE(UV), TYPE(UW), TYPE(UD), 0, TYPE(V), TYPE(W), TYPE(D), 0, TYPE(VF),
                           TYPE(HF), TYPE(F)},
        },
    .compaction = &gen12_compaction,
};

const struct gen_layout *gen_layout(const struct target *target) {
  if (gen_is_gen7(target)) {
    return target->generation == 70 ? &ivy_bridge_layout : &haswell_layout;
  }
  return target->generation < 120 ? &gen9_layout : &gen12_layout;
}

// A distance that does not count bytes has 16 bits. That of jmpi counts from the next instruction.
bool gen_reaches(const struct target *target, const struct gen_instruction *branch) {
  int unit = gen_jump_unit(gen_layout(target), gen_opcodes[branch->opcode].form);
  int64_t jump =
      (int64_t)branch->jump - (branch->opcode == GEN_JMPI ? gen_instruction_size(branch) : 0);
  return unit == 1 || (jump / unit == (int16_t)(jump / unit) &&
                       branch->rejoin / unit == (int16_t)(branch->rejoin / unit));
}

unsigned gen_opcode_code(const struct gen_layout *layout, enum gen_opcode opcode) {
  unsigned code = gen_opcodes[opcode].code;
  if (!layout->is_gen12) {
    return code;
  }
  switch (opcode) {
  case GEN_SYNC:
    return GEN12_SYNC_CODE;
  case GEN_NOP:
    return GEN12_OPCODE_SHIFT;
  case GEN_SENDS:
    return gen_opcodes[GEN_SEND].code;
  case GEN_SENDSC:
    return gen_opcodes[GEN_SENDC].code;
  default:
    return code && code < 32 ? code + GEN12_OPCODE_SHIFT : code;
  }
}
