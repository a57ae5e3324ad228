#include "isa/amdgpu/opcode.h"

enum {
#define X(name, bit) name = AMDGPU_##name,
  AMDGPU_PROPERTIES(X)
#undef X
};

// A column of a row holds a number in the row's format, one in another format, or NO.
#define NO (-1)
#define AS(format, number) (AMDGPU_##format * AMDGPU_NUMBERS_PER_FORMAT + (number))
#define KEY(opcode, format, column)                                                                \
  ((column) == NO                         ? AMDGPU_ABSENT_KEY + (opcode)                           \
   : (column) < AMDGPU_NUMBERS_PER_FORMAT ? (format) * AMDGPU_NUMBERS_PER_FORMAT + (column)        \
                                          : (column))
#define EACH_KEY(DO, opcode, format, gfx900, gfx906, gfx90a, gfx1030, gfx1100)                     \
  DO(TARGET_GFX900, KEY(opcode, format, gfx900), opcode)                                           \
  DO(TARGET_GFX906, KEY(opcode, format, gfx906), opcode)                                           \
  DO(TARGET_GFX90A, KEY(opcode, format, gfx90a), opcode)                                           \
  DO(TARGET_GFX1030, KEY(opcode, format, gfx1030), opcode)                                         \
  DO(TARGET_GFX1100, KEY(opcode, format, gfx1100), opcode)

const struct amdgpu_opcode_info amdgpu_opcodes[AMDGPU_OPCODE_COUNT] = {
#define KEY_OF_OPCODE(set, key, opcode) [set] = (key),
    [AMDGPU_INVALID] = {.name = "INVALID",
                        .keys = {EACH_KEY(KEY_OF_OPCODE, AMDGPU_INVALID, 0, NO, NO, NO, NO, NO)},
                        .format = AMDGPU_SOPP},
#define X(name_, format_, destination_, first, second, third, properties_, ...)                    \
  [AMDGPU_##                                                                                       \
      name_] = {.name = #name_,                                                                    \
                .keys = {EACH_KEY(KEY_OF_OPCODE, AMDGPU_##name_, AMDGPU_##format_, __VA_ARGS__)},  \
                .format = AMDGPU_##format_,                                                        \
                .destination = AMDGPU_TYPE_##destination_,                                         \
                .sources = {AMDGPU_TYPE_##first, AMDGPU_TYPE_##second, AMDGPU_TYPE_##third},       \
                .properties = (properties_)},
#include "isa/amdgpu/opcodes.def"
#undef X
};

static const uint16_t opcode_by_key[TARGET_INSTRUCTION_SET_COUNT]
                                   [AMDGPU_ABSENT_KEY + AMDGPU_OPCODE_COUNT] = {
#define OPCODE_OF_KEY(set, key, opcode) [set][key] = (opcode),
#define X(name, format, destination, first, second, third, properties, ...)                        \
  EACH_KEY(OPCODE_OF_KEY, AMDGPU_##name, AMDGPU_##format, __VA_ARGS__)
#include "isa/amdgpu/opcodes.def"
#undef X
};

static const struct {
  uint8_t size;
  bool is_float;
} types[] = {
#define X(name, size_, is_float_) [AMDGPU_TYPE_##name] = {.size = (size_), .is_float = (is_float_)},
    AMDGPU_TYPES(X)
#undef X
};

unsigned amdgpu_type_size(enum amdgpu_type type) {
  return types[type].size;
}

unsigned amdgpu_operand_size(const struct target *target, enum amdgpu_type type) {
  return type == AMDGPU_TYPE_MASK ? target->wave_size / 32 : types[type].size;
}

bool amdgpu_type_is_float(enum amdgpu_type type) {
  return types[type].is_float;
}

unsigned amdgpu_relations(enum amdgpu_opcode opcode) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  return info->keys[TARGET_GFX900] % (types[info->sources[0]].is_float ? 16 : 8);
}

static const char *read_number(const char *text, uint8_t *number) {
  for (*number = 0; *text >= '0' && *text <= '9'; text++) {
    *number = *number * 10 + (*text - '0');
  }
  return text;
}

// The name holds the shape, as in V_MFMA_F32_32X32X2F32, and the result fills a wave's registers.
struct amdgpu_matrix_shape amdgpu_matrix_shape(enum amdgpu_opcode opcode) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  struct amdgpu_matrix_shape shape = {0};
  const char *rest = read_number(info->name + sizeof "V_MFMA_F32", &shape.size);
  read_number(read_number(rest + 1, &shape.size) + 1, &shape.depth);
  if (shape.size) {
    bool is_double = info->sources[0] == AMDGPU_TYPE_F64;
    shape.blocks = 64 * types[info->destination].size / (1 + is_double) / shape.size / shape.size;
    shape.passes = shape.size == 4 && is_double ? 4 : shape.size / 2;
  }
  return shape;
}

enum amdgpu_opcode amdgpu_find_opcode(const struct target *target, enum amdgpu_format format,
                                      unsigned number) {
  return number < AMDGPU_NUMBERS_PER_FORMAT
             ? opcode_by_key[target->instruction_set][format * AMDGPU_NUMBERS_PER_FORMAT + number]
             : AMDGPU_INVALID;
}
