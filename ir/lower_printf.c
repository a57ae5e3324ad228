// A call takes room for its record by adding to the counter at the start of the buffer. If the
// record does not fit, it puts the counter back, so that the runtime reads only whole records.
// That is safe without a lock: while the counter is past the end no call succeeds, and only the
// call that took it there has a value within the buffer to put back.
#include "ir/lower_printf.h"

#include "ir/control_flow.h"
#include "ir/lower_expand.h"

enum {
  DWORD_SIZE = 4,
  // Intel's runtime has a buffer of a fixed size. ROCm's gives the room after the counter.
  TYPED_BUFFER_SIZE = 4 << 20,
  NUMBERED_HEADER_SIZE = 8,
};

// The codes of Intel's runtime.
enum type_code {
  TYPE_BYTE = 1,
  TYPE_SHORT,
  TYPE_INT,
  TYPE_FLOAT,
  TYPE_STRING,
  TYPE_LONG,
  TYPE_POINTER,
  TYPE_DOUBLE,
  TYPE_BYTES,
  TYPE_SHORTS,
  TYPE_INTS,
  TYPE_LONGS,
  TYPE_FLOATS,
  TYPE_DOUBLES,
};

struct record {
  struct ir_builder *builder;
  ir_value_vector dwords;
};

static struct ir_object *add_string(struct ir_module *module, const char *string) {
  return ir_add_module_object(module, &(struct ir_object){.name = "a string for printf",
                                                          .space = IR_SPACE_CONSTANT,
                                                          .is_printf_string = true,
                                                          .alignment = 1,
                                                          .size = strlen(string) + 1,
                                                          .bytes = (const uint8_t *)string});
}

void ir_prepare_printf(struct ir_module *module) {
  if (module->capabilities->printf_layout != IR_PRINTF_TYPED) {
    return;
  }
  VECTOR_EACH (format, &module->printf_formats) {
    // The runtime takes a backslash in a format for an escape.
    struct text escaped = {.arena = &module->context->arena};
    for (const char *next = format->format; *next; next++) {
      text_append(&escaped, "\\", *next == '\\');
      text_append(&escaped, next, 1);
    }
    format->object = add_string(module, text_string(&escaped));
    VECTOR_EACH (argument, &format->arguments) {
      argument->object = argument->string ? add_string(module, argument->string) : NULL;
    }
  }
}

static void append(struct record *record, struct ir_value *value) {
  struct ir_builder *builder = record->builder;
  struct arena *scratch = &builder->function->context->scratch;
  VECTOR_PUSH(scratch, &record->dwords, ir_resize(builder, IR_ZERO_EXTEND, 32, value));
  if (value->bits == 64) {
    VECTOR_PUSH(scratch, &record->dwords, HIGH(value));
  }
}

static void append_number(struct record *record, uint32_t number) {
  append(record, ir_integer(record->builder, 32, number));
}

static void append_address(struct record *record, struct ir_object *object) {
  append(record, ir_build(record->builder, &(struct ir_value){.opcode = IR_OBJECT_ADDRESS,
                                                              .bits = 64,
                                                              .attributes.object = object}));
}

// Side by side, in elements of `bits`, with zeros after them up to `size` bytes. Halves are floats.
static void append_components(struct record *record, const struct ir_printf_argument *argument,
                              struct ir_value **components, unsigned bits, uint32_t size) {
  struct ir_builder *builder = record->builder;
  uint32_t end = record->dwords.count + size / DWORD_SIZE;
  for (unsigned index = 0; index < argument->components; index++) {
    struct ir_value *component = ir_resolve(components[index]);
    if (component->bits < bits) {
      component = ir_convert(builder, argument->is_float ? IR_FLOAT_CONVERT : IR_ZERO_EXTEND, bits,
                             component);
    }
    unsigned shift = index * bits % 32;
    if (shift != 0) {
      component = IMMEDIATE(SHIFT_LEFT, CONVERT(ZERO_EXTEND, 32, component), shift);
      component = BINARY(OR, VECTOR_POP(&record->dwords), component);
    }
    append(record, component);
  }
  while (record->dwords.count < end) {
    append_number(record, 0);
  }
}

static unsigned element_bits(const struct ir_printf_argument *argument) {
  return argument->is_float ? MAX(argument->bits, 32) : argument->bits;
}

static enum type_code type_of(const struct ir_printf_argument *argument) {
  static const uint8_t integers[2][4] = {{TYPE_BYTE, TYPE_SHORT, TYPE_INT, TYPE_LONG},
                                         {TYPE_BYTES, TYPE_SHORTS, TYPE_INTS, TYPE_LONGS}};
  static const uint8_t floats[2][2] = {{TYPE_FLOAT, TYPE_DOUBLE}, {TYPE_FLOATS, TYPE_DOUBLES}};
  bool is_vector = argument->components > 1;
  return argument->is_float ? floats[is_vector][argument->bits == 64]
                            : integers[is_vector][__builtin_ctz(argument->bits / 8)];
}

static void append_typed(struct record *record, const struct ir_printf_argument *argument,
                         struct ir_value **components) {
  if (argument->string) {
    append_number(record, TYPE_STRING);
    append_address(record, argument->object);
    return;
  }
  append_number(record, type_of(argument));
  if (argument->components > 1) {
    append_number(record, argument->components);
  }
  append_components(record, argument, components, element_bits(argument),
                    argument->components * MAX(argument->bits, 32) / 8);
}

// ROCm's runtime finds an element's size from the whole, which is in dwords, with three as four.
static unsigned padded_count(const struct ir_printf_argument *argument) {
  return argument->components + (argument->components == 3);
}

uint32_t ir_printf_argument_size(const struct ir_printf_argument *argument) {
  if (argument->string) {
    return align_up(strlen(argument->string) + 1, DWORD_SIZE);
  }
  uint32_t size = padded_count(argument) * element_bits(argument) / 8;
  return size % DWORD_SIZE ? padded_count(argument) * DWORD_SIZE : size;
}

static void append_untyped(struct record *record, const struct ir_printf_argument *argument,
                           struct ir_value **components) {
  uint32_t size = ir_printf_argument_size(argument);
  if (!argument->string) {
    append_components(record, argument, components, 8 * size / padded_count(argument), size);
    return;
  }
  size_t length = strlen(argument->string);
  for (size_t offset = 0; offset < size; offset += DWORD_SIZE) {
    // The runtime would take a dword of zeros for a null pointer.
    uint32_t dword = length ? 0 : 0xffffff00;
    memcpy(&dword, argument->string + offset, MIN(length - offset, DWORD_SIZE));
    append_number(record, dword);
  }
}

static void fill_record(struct record *record, const struct ir_value *call, bool is_typed) {
  const struct ir_printf_format *format =
      &record->builder->function->module->printf_formats.items[call->attributes.index];
  if (is_typed) {
    append_address(record, format->object);
  } else {
    append_number(record, ir_printf_number(call->attributes.index));
  }
  struct ir_value **components = call->operands;
  VECTOR_EACH (argument, &format->arguments) {
    (is_typed ? append_typed : append_untyped)(record, argument, components);
    components += argument->string ? 0 : argument->components;
  }
}

static struct ir_value *update_counter(struct ir_builder *builder, enum ir_atomic operation,
                                       struct ir_value *buffer, struct ir_value *operand) {
  return ir_insert(builder,
                   &(struct ir_value){.opcode = IR_ATOMIC,
                                      .bits = 32,
                                      .attributes = {.index = operation, .alignment = DWORD_SIZE},
                                      IR_OPERANDS(buffer, operand)});
}

static void store_record(const struct record *record, struct ir_builder *builder,
                         struct ir_value *address, uint32_t offset) {
  for (uint32_t first = 0; first < record->dwords.count; first += IR_MOST_COMPONENTS) {
    uint32_t count = MIN(record->dwords.count - first, IR_MOST_COMPONENTS);
    struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {address};
    memcpy(operands + 1, record->dwords.items + first, count * sizeof *operands);
    ir_insert(builder, &(struct ir_value){.opcode = IR_STORE,
                                          .attributes = {.offset = offset + first * DWORD_SIZE,
                                                         .alignment = DWORD_SIZE},
                                          .operands = operands,
                                          .operand_count = 1 + count});
  }
}

static void lower_call(struct ir_function *function, struct ir_value *call) {
  bool is_typed = function->module->capabilities->printf_layout == IR_PRINTF_TYPED;
  struct ir_builder cursor = ir_builder_before(function, call);
  struct ir_builder *builder = &cursor;
  struct ir_block *join = ir_open_paths(builder, call);
  struct record record = {.builder = builder};
  fill_record(&record, call, is_typed);

  struct ir_value *buffer =
      ir_insert(builder, &(struct ir_value){.opcode = IR_PRINTF_BUFFER, .bits = 64});
  struct ir_value *room = INTEGER(32, TYPED_BUFFER_SIZE);
  if (!is_typed) {
    room = ir_insert(
        builder, &(struct ir_value){.opcode = IR_LOAD,
                                    .bits = 32,
                                    .attributes = {.offset = DWORD_SIZE, .alignment = DWORD_SIZE},
                                    IR_OPERANDS(buffer)});
  }
  struct ir_value *size = INTEGER(32, record.dwords.count * DWORD_SIZE);
  struct ir_value *start = update_counter(builder, IR_ATOMIC_ADD, buffer, size);
  struct ir_value *is_full = COMPARE(UNSIGNED, IR_GREATER, BINARY(ADD, start, size), room);
  struct ir_value *result = CONVERT(SIGN_EXTEND, 32, is_full);
  struct ir_builder failure = ir_fork_path(builder, is_full);
  update_counter(&failure, IR_ATOMIC_MINIMUM_UNSIGNED, buffer, start);
  ir_jump(&failure, join);
  store_record(&record, builder, BINARY(ADD, buffer, CONVERT(ZERO_EXTEND, 64, start)),
               is_typed ? 0 : NUMBERED_HEADER_SIZE);
  ir_jump(builder, join);
  ir_replace(call, result);
}

static void lower_function(struct ir_function *function) {
  ir_value_vector calls = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_PRINTF) {
        VECTOR_PUSH(&function->context->scratch, &calls, value);
      }
    }
  }
  for (uint32_t index = calls.count; index-- > 0;) {
    lower_call(function, calls.items[index]);
  }
  if (calls.count) {
    ir_analyze_control_flow(function);
  }
}

void ir_lower_printf(struct ir_function *kernel) {
  if (kernel->module->printf_formats.count == 0) {
    return;
  }
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    lower_function(*callee);
  }
  lower_function(kernel);
}
