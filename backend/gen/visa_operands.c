// vISA's variables and operands. A per-lane variable has the layout that its registers would have,
// with the second bank of SIMD32 right after the first.
#include "backend/gen/visa_writer.h"

enum {
  RESERVED_VARIABLES = 32,
  MOST_VARIABLES = 65536,
  LARGEST_VARIABLE = 4096, // in bytes, and so in elements too
  MOST_ADDRESS_VARIABLES = 4096,
  MOST_INPUTS = 256,
};

void gen_visa_check_limit(const struct gen_visa_writer *writer, uint64_t count, uint32_t limit,
                          const char *what) {
  if (count > limit) {
    context_fail(writer->context, writer->source->location,
                 "kernel '%s' needs %llu %s, but its vISA may have at most %u",
                 writer->source->name, (unsigned long long)count, what, limit);
  }
}

struct machine_operand gen_visa_temporary(struct gen_visa_writer *writer, bool is_per_lane,
                                          enum gen_type type, unsigned units) {
  struct machine_shape shape = {is_per_lane ? GEN_PER_LANE : GEN_UNIFORM, units, units};
  return (struct machine_operand){.value = machine_new_value(writer->code, shape),
                                  .size = units,
                                  .kind = shape.file,
                                  .modifiers = type};
}

static struct gen_visa_variable *variable_of(struct gen_visa_writer *writer, uint32_t value) {
  while (writer->variables.count <= value) {
    VECTOR_PUSH(&writer->context->arena, &writer->variables, (struct gen_visa_variable){0});
  }
  struct gen_visa_variable *variable = &writer->variables.items[value];
  if (!variable->size) {
    struct machine_shape shape = machine_shape_of(writer->code, value);
    variable->size = value == MACHINE_NO_VALUE
                         ? GEN_REGISTER_SIZE
                         : 4 * shape.size * (shape.file == GEN_PER_LANE ? writer->width : 1);
  }
  return variable;
}

// Where a lane's element is in the operand's variable.
static unsigned byte_of_lane(const struct gen_visa_writer *writer, struct machine_operand operand,
                             unsigned lane) {
  if (operand.kind != GEN_PER_LANE) {
    return (4 * operand.part) + operand.immediate;
  }
  unsigned unit =
      (lane / GEN_BANK_WIDTH * machine_shape_of(writer->code, operand.value).size) + operand.part;
  return (4 * unit * gen_bank_width(writer->width)) + (lane % GEN_BANK_WIDTH * 4 * operand.size) +
         operand.immediate;
}

unsigned gen_visa_pitch(struct machine_operand operand) {
  if (operand.kind != GEN_PER_LANE || operand.modifiers & GEN_MODIFIER_FIRST_LANE) {
    return 0;
  }
  return operand.modifiers & GEN_MODIFIER_PACKED ? gen_types[gen_type_of(operand)].size
                                                 : 4 * operand.size;
}

void gen_visa_start(struct gen_visa_writer *writer, const char *predicate, const char *mnemonic,
                    struct gen_visa_lanes lanes) {
  text_format(&writer->body, "\n    %s%s (M%u%s, %u)", predicate, mnemonic, 1 + (lanes.first / 4),
              lanes.is_unmasked ? "_NM" : "", lanes.count);
}

void gen_visa_name(struct gen_visa_writer *writer, struct text *text, uint32_t value,
                   enum gen_type type) {
  variable_of(writer, value)->types |= 1U << type;
  text_format(text, "V%u", RESERVED_VARIABLES + value);
  if (type != GEN_TYPE_UD) {
    text_format(text, "_%s", gen_types[type].suffix);
  }
}

void gen_visa_elements(struct gen_visa_writer *writer, struct machine_operand operand,
                       unsigned byte, unsigned stride, bool is_result) {
  static const char *const modifiers[] = {" ", " (-)", " (abs)", " (-abs)"};
  enum gen_type type = gen_type_of(operand);
  text_append_string(&writer->body, operand.modifiers & GEN_VISA_MODIFIER_NOT
                                        ? " (~)"
                                        : modifiers[operand.modifiers / GEN_MODIFIER_NEGATE % 4]);
  gen_visa_name(writer, &writer->body, operand.value, type);
  text_format(&writer->body, "(%u,%u)<%u%s>", byte / GEN_REGISTER_SIZE,
              byte % GEN_REGISTER_SIZE / gen_types[type].size, is_result ? MAX(stride, 1) : stride,
              is_result ? "" : ";1,0");
}

void gen_visa_operand(struct gen_visa_writer *writer, struct machine_operand operand,
                      struct gen_visa_lanes lanes, bool is_result) {
  const struct gen_type_properties *type = &gen_types[gen_type_of(operand)];
  if (operand.kind == GEN_IMMEDIATE) {
    text_format(&writer->body, " 0x%x:%s",
                type->size == 2 ? operand.immediate & UINT16_MAX : operand.immediate, type->suffix);
    return;
  }
  REQUIRE(writer->context, operand.kind != GEN_NULL && operand.kind != GEN_FLAG);
  bool is_scalar = lanes.is_scalar || lanes.count == 1;
  gen_visa_elements(writer, operand, byte_of_lane(writer, operand, is_scalar ? 0 : lanes.first),
                    is_scalar ? 0 : gen_visa_pitch(operand) / type->size, is_result);
}

void gen_visa_payload(struct gen_visa_writer *writer, struct machine_operand operand, unsigned lane,
                      unsigned length) {
  if (!length) {
    text_append_string(&writer->body, " %null.0");
    return;
  }
  unsigned byte = byte_of_lane(writer, operand, lane);
  struct gen_visa_variable *variable = variable_of(writer, operand.value);
  // A message of one channel may be longer than the value that it reads.
  variable->size = MAX(variable->size, byte + (length * GEN_REGISTER_SIZE));
  text_append_string(&writer->body, " ");
  gen_visa_name(writer, &writer->body, operand.value, GEN_TYPE_UD);
  text_format(&writer->body, ".%u", byte);
}

// Returns how many variables that takes.
static unsigned declare_variable(struct gen_visa_writer *writer, struct text *text,
                                 uint32_t value) {
  struct gen_visa_variable variable = writer->variables.items[value];
  gen_visa_check_limit(writer, variable.size, LARGEST_VARIABLE, "bytes in one variable");
  variable.types |= 1U << GEN_TYPE_UD;
  for (unsigned type = 0; type < GEN_TYPE_COUNT; type++) {
    if (!(variable.types >> type & 1)) {
      continue;
    }
    text_append_string(text, ".decl ");
    gen_visa_name(writer, text, value, type);
    text_format(text, " v_type=G type=%s num_elts=%u align=%s", gen_types[type].suffix,
                variable.size / gen_types[type].size,
                variable.size > 8    ? "GRF"
                : variable.size == 8 ? "qword"
                                     : "dword");
    if (value == MACHINE_NO_VALUE) {
      text_append_string(text, " alias=<%r0, 0>");
    } else if (type != GEN_TYPE_UD) {
      text_format(text, " alias=<V%u, 0>", RESERVED_VARIABLES + value);
    }
    text_append_string(text, "\n");
  }
  return __builtin_popcount(variable.types);
}

void gen_visa_declare(struct gen_visa_writer *writer, struct text *text) {
  uint64_t count = RESERVED_VARIABLES;
  for (uint32_t value = 0; value < writer->variables.count; value++) {
    count += writer->variables.items[value].size ? declare_variable(writer, text, value) : 0;
  }
  gen_visa_check_limit(writer, count, MOST_VARIABLES, "general variables");
  gen_visa_check_limit(writer, writer->address_sizes.count, MOST_ADDRESS_VARIABLES,
                       "address variables");
  gen_visa_check_limit(writer, writer->input_count, MOST_INPUTS, "inputs");
  for (uint32_t index = 0; index < writer->address_sizes.count; index++) {
    text_format(text, ".decl A%u v_type=A num_elts=%u\n", index,
                writer->address_sizes.items[index]);
  }
  // P0 is reserved.
  text_format(text, ".decl P1 v_type=P num_elts=%u\n.decl P2 v_type=P num_elts=%u\n%s",
              writer->width, writer->width, text_string(&writer->inputs));
}
