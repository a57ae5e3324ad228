#include "isa/amdgpu/opcode.h"

enum {
#define X(name, bit) name = AMDGPU_##name,
  AMDGPU_PROPERTIES(X)
#undef X
};

const struct amdgpu_opcode_info amdgpu_opcodes[AMDGPU_OPCODE_COUNT] = {
    [AMDGPU_INVALID] = {.name = "INVALID", .format = AMDGPU_SOPP},
#define X(name_, format_, destination_, first, second, third, properties_, number_)                \
  [AMDGPU_##name_] = {.name = #name_,                                                              \
                      .number = (number_),                                                         \
                      .format = AMDGPU_##format_,                                                  \
                      .destination = AMDGPU_TYPE_##destination_,                                   \
                      .sources = {AMDGPU_TYPE_##first, AMDGPU_TYPE_##second, AMDGPU_TYPE_##third}, \
                      .properties = (properties_)},
#include "isa/amdgpu/opcodes.def"
#undef X
};

enum { NUMBERS_PER_FORMAT = 1024 };

static const uint16_t opcode_by_number[AMDGPU_FORMAT_COUNT][NUMBERS_PER_FORMAT] = {
#define X(name, format, destination, first, second, third, properties, number)                     \
  [AMDGPU_##format][number] = AMDGPU_##name,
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

bool amdgpu_type_is_float(enum amdgpu_type type) {
  return types[type].is_float;
}

unsigned amdgpu_relations(enum amdgpu_opcode opcode) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  return info->number % (types[info->sources[0]].is_float ? 16 : 8);
}

enum amdgpu_opcode amdgpu_find_opcode(enum amdgpu_format format, unsigned number) {
  return number < NUMBERS_PER_FORMAT ? opcode_by_number[format][number] : AMDGPU_INVALID;
}
