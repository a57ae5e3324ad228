#include "utests/ir/random_program.h"

#include "ir/builder.h"
#include "ir/control_flow.h"
#include "utests/ir/interpret.h"
#include "utests/random_numbers.h"

enum {
  BUFFER_SIZE = 256,
  ARRAY_SIZE = 32,
  SCALAR_COUNT = 3,
  RECENT_COUNT = 6,
  DEEPEST_STATEMENT = 3,
  CALLEE_COUNT = 2,
};

// Kernel arguments, and a callee's parameters.
enum { FIRST_BUFFER, SECOND_BUFFER, NUMBER, CALLERS_ARRAY };

struct loop {
  struct ir_value *counter; // its address; the counter stays within 0 to 7
  struct ir_block *step;
  struct ir_block *exit;
  const struct loop *outer;
};

struct generator {
  uint64_t state;
  struct ir_module *module;
  struct ir_builder builder;
  struct ir_value *parameters[CALLERS_ARRAY + 1];
  struct ir_value *scalars[SCALAR_COUNT];
  struct ir_value *array;
  struct ir_value *array_pointer; // a variable that holds an array's address
  struct ir_value *table;
  struct ir_value *recent[RECENT_COUNT]; // of the current block, so that operands repeat
  const struct loop *loop;
};

static uint64_t edgy_number(uint64_t *state) {
  uint64_t choice = next_random(state);
  unsigned bit = choice >> 8 & 1 ? 8 * (1 + (choice >> 9) % 8) - 1 : (choice >> 9) % 64;
  uint64_t power = UINT64_C(1) << bit;
  const uint64_t numbers[] = {
      0, 1, -1, power, power - 1, -power, power * 2 - 1, bit + 1, next_random(state), choice >> 62};
  return numbers[(choice & UINT8_MAX) % ARRAY_LENGTH(numbers)];
}

static unsigned below(struct generator *generator, unsigned limit) {
  return next_random(&generator->state) % limit;
}

#define ANY_OF(generator, ...)                                                                     \
  ((const unsigned[]){__VA_ARGS__}[below(generator, ARRAY_LENGTH(((unsigned[]){__VA_ARGS__})))])
#define EMIT(generator, operation, width, ...)                                                     \
  ir_insert(&(generator)->builder,                                                                 \
            &(struct ir_value){.opcode = (operation), .bits = (width), __VA_ARGS__})

static struct ir_value *constant(struct generator *generator, unsigned bits, uint64_t number) {
  return ir_integer(&generator->builder, bits, number);
}

static struct ir_value *binary(struct generator *generator, enum ir_opcode opcode,
                               struct ir_value *left, struct ir_value *right) {
  return EMIT(generator, opcode, left->bits, IR_OPERANDS(left, right));
}

static struct ir_value *resize(struct generator *generator, struct ir_value *value, unsigned bits) {
  if (value->bits == bits) {
    return value;
  }
  unsigned opcode = ANY_OF(generator, IR_ZERO_EXTEND, IR_SIGN_EXTEND);
  return EMIT(generator, bits < value->bits ? IR_TRUNCATE : opcode, bits, IR_OPERANDS(value));
}

static struct ir_value *load(struct generator *generator, struct ir_value *address, unsigned bits) {
  return EMIT(generator, IR_LOAD, bits, IR_OPERANDS(address),
              .attributes = {.space = IR_SPACE_PRIVATE, .alignment = bits / 8});
}

static void store(struct generator *generator, struct ir_value *address, struct ir_value *value) {
  EMIT(generator, IR_STORE, 0, IR_OPERANDS(address, value),
       .attributes = {.space = IR_SPACE_PRIVATE, .alignment = value->bits / 8});
}

static struct ir_value *expression(struct generator *generator, unsigned bits, unsigned depth);

static struct ir_value *compare(struct generator *generator, unsigned opcode, unsigned relation,
                                struct ir_value *left, struct ir_value *right) {
  bool is_symmetric = relation == IR_EQUAL || relation == IR_NOT_EQUAL;
  return EMIT(generator, opcode == IR_COMPARE_SIGNED && is_symmetric ? IR_COMPARE_UNSIGNED : opcode,
              1, .attributes.index = relation, IR_OPERANDS(left, right));
}

static struct ir_value *real(struct generator *generator, unsigned bits, unsigned depth) {
  static const double numbers[] = {0.0, -0.0, 1, -1, 2, 0.5, 3, 0.1, 0x1p127};
  if (depth == 0 || below(generator, 4) == 0) {
    return below(generator, 2) ? expression(generator, bits, 0)
                               : ir_float(&generator->builder, bits,
                                          numbers[below(generator, ARRAY_LENGTH(numbers))]);
  }
  unsigned opcode = ANY_OF(generator, IR_FLOAT_ADD, IR_FLOAT_MULTIPLY, IR_FUSED_MULTIPLY_ADD,
                           IR_FLOAT_DIVIDE, IR_FLOAT_NEGATE, IR_FLOAT_ABSOLUTE, IR_FLOAT_CONVERT);
  struct ir_value *operands[3];
  for (unsigned index = 0; index < ir_opcodes[opcode].operand_count; index++) {
    operands[index] = real(generator, opcode == IR_FLOAT_CONVERT ? 96 - bits : bits, depth - 1);
  }
  return EMIT(generator, opcode, bits, .operands = operands,
              .operand_count = ir_opcodes[opcode].operand_count);
}

static struct ir_value *condition(struct generator *generator, unsigned depth) {
  unsigned choice = below(generator, depth ? 8 : 5);
  if (choice >= 5) {
    struct ir_value *left = condition(generator, depth - 1);
    return choice == 5 ? EMIT(generator, IR_NOT, 1, IR_OPERANDS(left))
                       : binary(generator, ANY_OF(generator, IR_AND, IR_OR, IR_XOR), left,
                                condition(generator, depth - 1));
  }
  if (choice == 0) {
    struct ir_value *left = real(generator, ANY_OF(generator, 32, 64), depth);
    struct ir_value *right = real(generator, left->bits, depth);
    return compare(generator, IR_COMPARE_FLOAT, 1 + below(generator, 14), left, right);
  }
  struct ir_value *left = expression(generator, ANY_OF(generator, 8, 32, 32, 64), depth);
  struct ir_value *right = expression(generator, left->bits, depth / 2);
  unsigned opcode = ANY_OF(generator, IR_COMPARE_SIGNED, IR_COMPARE_UNSIGNED);
  return compare(generator, opcode, 1 + below(generator, 6), left, right);
}

// An element's index, below `count`, which is a power of two.
static struct ir_value *element(struct generator *generator, unsigned count) {
  unsigned choice = below(generator, 4);
  if (choice == 2 && generator->loop && count >= 32) {
    struct ir_value *counter = load(generator, generator->loop->counter, 32);
    struct ir_value *stride =
        binary(generator, IR_AND, resize(generator, generator->parameters[NUMBER], 32),
               constant(generator, 32, 3));
    return EMIT(generator, IR_MULTIPLY, 32, .flags = IR_NO_SIGNED_WRAP,
                IR_OPERANDS(stride, counter));
  }
  if (choice == 0 && generator->loop && count >= 8) {
    struct ir_value *counter = load(generator, generator->loop->counter, 32);
    struct ir_value *addend = constant(generator, 32, below(generator, MAX(count / 2, 8) - 7));
    if (count >= 16 && generator->loop->outer) {
      struct ir_value *outer = load(generator, generator->loop->outer->counter, 32);
      addend = EMIT(generator, IR_ADD, 32, .flags = IR_NO_SIGNED_WRAP, IR_OPERANDS(outer, addend));
    }
    return EMIT(generator, IR_ADD, 32, .flags = IR_NO_SIGNED_WRAP, IR_OPERANDS(counter, addend));
  }
  if (choice == 1 && count >= 2) {
    struct ir_value *varying = expression(generator, 32, 0);
    varying = binary(generator, IR_AND, varying, constant(generator, 32, count / 2 - 1));
    return binary(generator, IR_ADD, varying, constant(generator, 32, below(generator, count / 2)));
  }
  return constant(generator, 32, below(generator, MIN(count, 6)));
}

// The address and attributes of an access to `size` bytes of some array or buffer.
static struct ir_value access_to(struct generator *generator, unsigned size, bool is_store,
                                 struct ir_value **address) {
  struct ir_value access = {.attributes = {.space = IR_SPACE_GLOBAL, .alignment = size}};
  unsigned choice = generator->array ? below(generator, is_store ? 4 : 5) : 0;
  unsigned extent = choice < 2 ? BUFFER_SIZE : ARRAY_SIZE;
  struct ir_value *base = generator->parameters[choice == 1 ? SECOND_BUFFER : FIRST_BUFFER];
  if (choice == 4) {
    base = generator->table;
    access.attributes.space = IR_SPACE_CONSTANT;
  } else if (choice >= 2) {
    base = choice == 2 ? generator->array : load(generator, generator->array_pointer, 32);
    access.attributes.space = IR_SPACE_PRIVATE;
  }
  if (choice != 4 && below(generator, 8) == 0) {
    base = EMIT(generator, IR_CAST_SPACE, 64, IR_OPERANDS(base),
                .attributes = {.space = IR_SPACE_GENERIC, .index = access.attributes.space});
    access.attributes.space = IR_SPACE_GENERIC;
  }
  struct ir_value *index = resize(generator, element(generator, extent / size), base->bits);
  *address = binary(generator, IR_ADD, base,
                    binary(generator, IR_MULTIPLY, index, constant(generator, base->bits, size)));
  return access;
}

static struct ir_value *read_memory(struct generator *generator, unsigned bits) {
  unsigned count = ANY_OF(generator, 1, 1, 1, 2);
  struct ir_value *address;
  struct ir_value access = access_to(generator, count * bits / 8, false, &address);
  struct ir_value *tuple = EMIT(generator, IR_LOAD, bits, .components = count,
                                .attributes = access.attributes, IR_OPERANDS(address));
  return ir_component(&generator->builder, tuple, below(generator, count));
}

static struct ir_value *leaf(struct generator *generator, unsigned bits) {
  unsigned choice = below(generator, 10);
  struct ir_value *recent = generator->recent[below(generator, RECENT_COUNT)];
  if (choice < 3 && recent) {
    return resize(generator, recent, bits);
  }
  if (choice < 6) {
    return constant(generator, bits, edgy_number(&generator->state));
  }
  if (choice == 6) {
    return read_memory(generator, bits);
  }
  if (choice == 7 && generator->loop) {
    return resize(generator, load(generator, generator->loop->counter, 32), bits);
  }
  if (!generator->array) {
    return resize(generator, generator->parameters[NUMBER], bits);
  }
  struct ir_value *scalar = generator->scalars[below(generator, SCALAR_COUNT)];
  return resize(generator, load(generator, scalar, 8 * scalar->attributes.object->size), bits);
}

static struct ir_value *shift_count(struct generator *generator, unsigned depth) {
  return below(generator, 4)
             ? constant(generator, 32, below(generator, 9) * ANY_OF(generator, 1, 8))
             : expression(generator, 32, depth);
}

static struct ir_value *joined_shifts(struct generator *generator, struct ir_value *high) {
  struct ir_value *low = below(generator, 2) ? high : expression(generator, high->bits, 0);
  struct ir_value *count = shift_count(generator, 0);
  struct ir_value *rest =
      binary(generator, IR_SUBTRACT, constant(generator, 32, high->bits), count);
  high = binary(generator, IR_SHIFT_LEFT, high, count);
  low = binary(generator, IR_SHIFT_RIGHT_UNSIGNED, low, rest);
  return binary(generator, ANY_OF(generator, IR_OR, IR_XOR, IR_ADD), high, low);
}

static struct ir_value *arithmetic(struct generator *generator, unsigned bits, unsigned depth) {
  unsigned opcode = below(generator, 2) ? ANY_OF(generator, IR_ADD, IR_SUBTRACT, IR_AND, IR_OR,
                                                 IR_XOR, IR_SHIFT_LEFT, IR_SHIFT_RIGHT_UNSIGNED)
                                        : IR_ADD + below(generator, IR_REVERSE_BITS - IR_ADD + 1);
  if (opcode == IR_MULTIPLY_WIDE_SIGNED || opcode == IR_MULTIPLY_WIDE_UNSIGNED) {
    opcode = bits == 64 ? opcode : IR_MULTIPLY;
  }
  bool is_wide = opcode == IR_MULTIPLY_WIDE_SIGNED || opcode == IR_MULTIPLY_WIDE_UNSIGNED;
  bool is_shift = opcode >= IR_SHIFT_LEFT && opcode <= IR_FUNNEL_SHIFT_RIGHT;
  unsigned count = ir_opcodes[opcode].operand_count;
  struct ir_value *operands[3];
  for (unsigned index = 0; index < count; index++) {
    operands[index] = is_shift && index == count - 1
                          ? shift_count(generator, depth)
                          : expression(generator, is_wide ? 32 : bits, index ? depth / 2 : depth);
  }
  if (opcode >= IR_DIVIDE_SIGNED && opcode <= IR_REMAINDER_UNSIGNED) {
    operands[1] =
        binary(generator, IR_OR, operands[1], constant(generator, bits, 1 << below(generator, 3)));
  }
  return EMIT(generator, opcode, bits, .operands = operands, .operand_count = count);
}

static struct ir_value *choice_of_two(struct generator *generator, unsigned bits, unsigned depth) {
  struct ir_value *if_true = expression(generator, bits, depth);
  struct ir_value *if_false = expression(generator, bits, depth / 2);
  unsigned opcode = ANY_OF(generator, IR_COMPARE_SIGNED, IR_COMPARE_UNSIGNED);
  struct ir_value *test =
      below(generator, 3) ? condition(generator, depth)
                          : compare(generator, opcode, 1 + below(generator, 6), if_true, if_false);
  return EMIT(generator, IR_SELECT, bits, IR_OPERANDS(test, if_true, if_false));
}

static struct ir_value *compound(struct generator *generator, unsigned bits, unsigned depth) {
  switch (below(generator, 16)) {
  case 0:
    return choice_of_two(generator, bits, depth);
  case 1:
    return resize(generator, condition(generator, depth), bits);
  case 2:
  case 3:
    return resize(generator, expression(generator, ANY_OF(generator, 8, 16, 32, 64), depth), bits);
  case 4:
    return joined_shifts(generator, expression(generator, bits, depth));
  case 5: {
    struct ir_value *low = expression(generator, 32, depth);
    struct ir_value *high = expression(generator, 32, depth / 2);
    return resize(generator, EMIT(generator, IR_PACK, 64, IR_OPERANDS(low, high)), bits);
  }
  case 6: {
    struct ir_value *whole = expression(generator, 64, depth);
    return resize(generator, EMIT(generator, IR_HIGH_HALF, 32, IR_OPERANDS(whole)), bits);
  }
  case 7: {
    // A NaN's bits are not kept.
    struct ir_value *number = real(generator, ANY_OF(generator, 32, 64), depth);
    struct ir_value *is_nan = compare(generator, IR_COMPARE_FLOAT, IR_UNORDERED, number, number);
    struct ir_value *zero = constant(generator, number->bits, 0);
    return resize(generator,
                  EMIT(generator, IR_SELECT, number->bits, IR_OPERANDS(is_nan, zero, number)),
                  bits);
  }
  default:
    return arithmetic(generator, bits, depth);
  }
}

static struct ir_value *expression(struct generator *generator, unsigned bits, unsigned depth) {
  struct ir_value *value = depth ? compound(generator, bits, depth - 1) : leaf(generator, bits);
  if (!ir_is_constant(value)) {
    generator->recent[below(generator, RECENT_COUNT)] = value;
  }
  return value;
}

static void write_memory(struct generator *generator, unsigned depth) {
  unsigned bits = ANY_OF(generator, 8, 16, 32, 32, 32, 64);
  unsigned count = ANY_OF(generator, 1, 1, 1, 2);
  struct ir_value *operands[3];
  for (unsigned index = 1; index <= count; index++) {
    operands[index] = expression(generator, bits, depth);
  }
  struct ir_value access = access_to(generator, count * bits / 8, true, operands);
  if (below(generator, 8) == 0) {
    unsigned kept = below(generator, count);
    operands[1 + kept] =
        ir_component(&generator->builder,
                     EMIT(generator, IR_LOAD, bits, .components = count,
                          .attributes = access.attributes, IR_OPERANDS(operands[0])),
                     kept);
  }
  EMIT(generator, IR_STORE, 0, .attributes = access.attributes, .operands = operands,
       .operand_count = 1 + count);
}

static void move_to(struct generator *generator, struct ir_block *block) {
  generator->builder.block = block;
  memset(generator->recent, 0, sizeof generator->recent);
}

static struct ir_block *new_block(const struct generator *generator) {
  return ir_add_block(generator->builder.function);
}

static void continue_at(struct generator *generator, struct ir_block *block) {
  ir_jump(&generator->builder, block);
  move_to(generator, block);
}

// `first`, or as Clang makes `first && ...`.
static struct ir_value *perhaps_and(struct generator *generator, struct ir_value *first) {
  if (below(generator, 4)) {
    return first;
  }
  struct ir_block *rest = new_block(generator);
  struct ir_block *join = new_block(generator);
  ir_branch(&generator->builder, first, rest, join);
  move_to(generator, rest);
  struct ir_value *second = condition(generator, 0);
  continue_at(generator, join);
  struct ir_value *phi = ir_phi(&generator->builder, join, 1);
  ir_add_phi_operand(generator->builder.function, phi, constant(generator, 1, 0));
  ir_add_phi_operand(generator->builder.function, phi, second);
  return phi;
}

static struct ir_value *add_variable(struct generator *generator, unsigned size) {
  struct ir_object *object = ir_add_private_object(
      generator->builder.function,
      &(struct ir_object){.name = "variable", .size = size, .alignment = size});
  return EMIT(generator, IR_OBJECT_ADDRESS, 32, .attributes.object = object);
}

static void statements(struct generator *generator, unsigned depth);

static void finish(struct generator *generator) {
  struct ir_value *result = expression(generator, 32, 1);
  EMIT(generator, IR_RETURN, 0, .operands = &result,
       .operand_count = !generator->builder.function->kernel);
}

static void if_statement(struct generator *generator, unsigned depth) {
  struct ir_value *test = perhaps_and(generator, condition(generator, below(generator, 2)));
  struct ir_block *if_true = new_block(generator);
  struct ir_block *if_false = new_block(generator);
  struct ir_block *join = new_block(generator);
  ir_branch(&generator->builder, test, if_true, if_false);
  move_to(generator, if_true);
  statements(generator, depth);
  const struct loop *loop = generator->loop;
  loop = loop && loop->outer && below(generator, 3) == 0 ? loop->outer : loop;
  unsigned ending = below(generator, 12);
  if (ending == 0) {
    finish(generator);
  } else {
    ir_jump(&generator->builder, !loop || ending > 4 ? join : ending % 2 ? loop->exit : loop->step);
  }
  move_to(generator, if_false);
  if (below(generator, 2)) {
    statements(generator, depth);
  }
  continue_at(generator, join);
}

static void for_statement(struct generator *generator, unsigned depth) {
  struct loop loop = {.counter = add_variable(generator, 4),
                      .step = new_block(generator),
                      .exit = new_block(generator),
                      .outer = generator->loop};
  bool descends = below(generator, 4) == 0;
  struct ir_value *bound = element(generator, 8);
  store(generator, loop.counter, descends ? bound : constant(generator, 32, below(generator, 2)));
  struct ir_block *header = new_block(generator);
  header->unroll = ANY_OF(generator, 0, 0, 3, 2, IR_UNROLL_NEVER, IR_UNROLL_FULLY);
  struct ir_block *body = new_block(generator);
  // A `goto` into the body makes the loop irreducible, and starting there makes it a `do` loop.
  unsigned entry = below(generator, 8);
  if (entry == 0) {
    ir_branch(&generator->builder, condition(generator, 0), header, body);
  } else {
    ir_jump(&generator->builder, entry < 3 ? body : header);
  }
  move_to(generator, header);
  struct ir_value *counter = load(generator, loop.counter, 32);
  unsigned relation = (descends ? IR_GREATER : IR_LESS) | ANY_OF(generator, 0, IR_EQUAL);
  struct ir_value *test =
      perhaps_and(generator, compare(generator, IR_COMPARE_SIGNED, relation, counter,
                                     descends ? constant(generator, 32, 0) : bound));
  ir_branch(&generator->builder, test, body, loop.exit);
  move_to(generator, body);
  generator->loop = &loop;
  statements(generator, depth);
  generator->loop = loop.outer;
  continue_at(generator, loop.step);
  struct ir_value *step = constant(generator, 32, ANY_OF(generator, 1, 1, 2));
  counter = load(generator, loop.counter, 32);
  store(generator, loop.counter,
        EMIT(generator, descends ? IR_SUBTRACT : IR_ADD, 32,
             .flags = ANY_OF(generator, 0, IR_NO_SIGNED_WRAP), IR_OPERANDS(counter, step)));
  ir_jump(&generator->builder, header);
  move_to(generator, loop.exit);
}

static void assign(struct generator *generator, struct ir_value *value) {
  struct ir_value *scalar = generator->scalars[below(generator, SCALAR_COUNT)];
  store(generator, scalar, resize(generator, value, 8 * scalar->attributes.object->size));
}

static void call_statement(struct generator *generator) {
  struct ir_function *callee =
      generator->module->functions.items[below(generator, generator->module->functions.count)];
  struct ir_value *number = expression(generator, 64, 0);
  struct ir_value *call =
      EMIT(generator, IR_CALL, 0, .attributes.callee = callee,
           IR_OPERANDS(generator->parameters[FIRST_BUFFER], generator->parameters[SECOND_BUFFER],
                       number, generator->array));
  assign(generator, EMIT(generator, IR_EXTRACT, 32, IR_OPERANDS(call)));
}

static void statements(struct generator *generator, unsigned depth) {
  for (unsigned count = 1 + below(generator, depth + 1); count; count--) {
    unsigned choice = below(generator, depth ? 9 : 4);
    if (choice < 2) {
      write_memory(generator, below(generator, 2));
    } else if (choice < 4 || (choice == 8 && !generator->module->functions.count)) {
      assign(generator, expression(generator, ANY_OF(generator, 32, 64), below(generator, 3)));
    } else if (choice == 8) {
      call_statement(generator);
    } else {
      (choice < 6 ? if_statement : for_statement)(generator, depth - 1);
    }
  }
}

static void add_variables(struct generator *generator) {
  struct ir_value *number = generator->parameters[NUMBER];
  for (unsigned index = 0; index < SCALAR_COUNT; index++) {
    generator->scalars[index] = add_variable(generator, index ? 4 : 8);
    store(generator, generator->scalars[index],
          index == 2 ? constant(generator, 32, 1) : resize(generator, number, index ? 32 : 64));
  }
  generator->array = add_variable(generator, ARRAY_SIZE);
  for (unsigned offset = 0; offset < ARRAY_SIZE; offset += 8) {
    store(generator, binary(generator, IR_ADD, generator->array, constant(generator, 32, offset)),
          offset % 16 ? number : constant(generator, 64, next_random(&generator->state)));
  }
  generator->array_pointer = add_variable(generator, 4);
  store(generator, generator->array_pointer,
        generator->builder.function->kernel ? generator->array
                                            : generator->parameters[CALLERS_ARRAY]);
  generator->table = EMIT(generator, IR_OBJECT_ADDRESS, 64,
                          .attributes.object = generator->module->objects.items[0]);
}

static struct ir_function *add_function(struct generator *generator, enum program_shape shape,
                                        bool is_kernel) {
  struct context *context = generator->module->context;
  struct ir_function *function =
      ir_create_function(context, generator->module,
                         arena_format(&context->arena, "f%u", generator->module->functions.count));
  function->location = (struct location){.line = 1};
  generator->builder = (struct ir_builder){.function = function, .location = function->location};
  move_to(generator, ir_add_block(function));
  function->kernel = is_kernel ? ARENA_NEW(&context->arena, struct ir_kernel) : NULL;
  for (unsigned index = 0; index < (is_kernel ? CALLERS_ARRAY : CALLERS_ARRAY + 1); index++) {
    if (is_kernel) {
      VECTOR_PUSH(
          &context->arena, &function->kernel->arguments,
          (struct ir_argument){.kind = index == NUMBER ? IR_ARGUMENT_VALUE : IR_ARGUMENT_POINTER,
                               .size = 8,
                               .alignment = 8,
                               .is_restrict = index != NUMBER && below(generator, 2)});
    }
    generator->parameters[index] =
        EMIT(generator, IR_PARAMETER, index == CALLERS_ARRAY ? 32 : 64, .attributes.index = index);
  }
  if (shape == WHOLE_PROGRAM) {
    add_variables(generator);
    statements(generator, is_kernel ? DEEPEST_STATEMENT : DEEPEST_STATEMENT - 1);
  }
  for (unsigned count = 0; count < (shape == WHOLE_PROGRAM ? 3 : 8); count++) {
    write_memory(generator, below(generator, shape == WHOLE_PROGRAM ? 2 : 5));
  }
  finish(generator);
  ir_analyze_control_flow(function);
  ir_add_function(generator->module, function);
  return function;
}

struct ir_function *random_program(struct context *context, uint64_t seed, enum program_shape shape,
                                   const struct ir_capabilities *capabilities) {
  static const uint8_t table[ARRAY_SIZE] = "Thirty-one bytes of plain text.";
  struct generator generator = {.state = seed, .module = ir_create_module(context)};
  context_add_file(context, "random");
  generator.module->capabilities = capabilities;
  generator.module->validates_passes = true;
  ir_add_module_object(generator.module, &(struct ir_object){.name = "table",
                                                             .space = IR_SPACE_CONSTANT,
                                                             .size = ARRAY_SIZE,
                                                             .alignment = ARRAY_SIZE,
                                                             .bytes = table});
  for (unsigned count = shape == WHOLE_PROGRAM ? CALLEE_COUNT : 0; count; count--) {
    add_function(&generator, shape, false);
  }
  return add_function(&generator, shape, true);
}

uint64_t run_random_program(const struct ir_function *kernel, uint64_t seed) {
  const struct ir_argument *arguments = kernel->kernel->arguments.items;
  bool are_apart =
      arguments[FIRST_BUFFER].is_restrict || arguments[SECOND_BUFFER].is_restrict || seed % 2;
  struct interpreter interpreter = {
      .parameters = {BUFFER_SIZE, are_apart ? 2 * BUFFER_SIZE : BUFFER_SIZE, edgy_number(&seed)}};
  uint8_t *buffers = interpreter.memory[IR_SPACE_GLOBAL] + BUFFER_SIZE;
  for (unsigned offset = 0; offset < 2 * BUFFER_SIZE; offset += 4) {
    memcpy(buffers + offset, &(uint32_t){edgy_number(&seed)}, 4);
  }
  interpret(&interpreter, kernel);
  uint64_t hash = 0;
  for (unsigned offset = 0; offset < 2 * BUFFER_SIZE; offset++) {
    hash ^= buffers[offset];
    next_random(&hash);
  }
  return hash;
}
