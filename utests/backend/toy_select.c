#include "backend/passes.h"
#include "utests/backend/toy.h"

static struct machine_shape scalar_for(const struct ir_value *value) {
  return (struct machine_shape){
      .file = value->is_divergent ? TOY_PER_LANE : TOY_UNIFORM, .size = 1, .alignment = 1};
}

static uint32_t pass_on(struct machine_selector *selector, struct machine_shape shape,
                        uint32_t source) {
  uint32_t result = machine_new_value(selector->cursor.function, shape);
  machine_emit(&selector->cursor,
               &(struct machine_instruction){.opcode = TOY_PASS_ON,
                                             MACHINE_RESULTS({.value = result}),
                                             MACHINE_SOURCES({.value = source})});
  return result;
}

static uint32_t evaluate(struct machine_selector *selector, const struct ir_value *value,
                         struct machine_operand *sources) {
  uint32_t result = machine_new_value(selector->cursor.function, scalar_for(value));
  machine_emit(&selector->cursor,
               &(struct machine_instruction){
                   .opcode = TOY_EVALUATE,
                   .flags = value->block ? MACHINE_WRITES_ACTIVE_LANES : MACHINE_REMATERIALIZABLE,
                   .reads = MACHINE_ACTIVE_LANES,
                   .latency = value->opcode == IR_MULTIPLY ? 100 : 0,
                   .details.pointer = value,
                   MACHINE_RESULTS({.value = result,
                                    .flags = value->opcode == IR_XOR ? MACHINE_EARLY_CLOBBER : 0}),
                   .sources = sources,
                   .source_count = value->operand_count});
  return result;
}

static uint32_t use(struct machine_selector *selector, const struct ir_value *value) {
  return value->block ? selector->values[value->id] : evaluate(selector, value, NULL);
}

// Packs a value with copies of another, reverses the tuple, and takes it out at the other end.
static uint32_t through_tuple(struct machine_selector *selector, uint32_t value, uint32_t filler,
                              uint32_t variety) {
  static const uint8_t sizes[][2] = {{2, 2}, {3, 1}, {4, 4}, {4, 2}};
  struct machine_function *function = selector->cursor.function;
  struct machine_shape scalar = machine_shape_of(function, value);
  struct machine_shape shape = {scalar.file, sizes[variety % 4][0], sizes[variety % 4][1]};
  struct machine_operand members[4] = {{.value = value}};
  struct machine_operand pieces[4] = {{0}};
  for (unsigned index = 0; index < shape.size; index++) {
    members[index].value = index ? filler : value;
    pieces[index].value = machine_new_value(function, scalar);
  }
  struct machine_operand tuple = {.value = machine_new_value(function, shape)};
  struct machine_operand reversed = {.value = machine_new_value(function, shape)};
  machine_emit(&selector->cursor, &(struct machine_instruction){.opcode = MACHINE_COLLECT,
                                                                MACHINE_RESULTS(tuple),
                                                                .sources = members,
                                                                .source_count = shape.size});
  reversed.flags = variety & 4 ? MACHINE_EARLY_CLOBBER : 0;
  machine_emit(&selector->cursor, &(struct machine_instruction){.opcode = TOY_REVERSE,
                                                                MACHINE_RESULTS(reversed),
                                                                MACHINE_SOURCES(tuple)});
  machine_emit(&selector->cursor,
               &(struct machine_instruction){.opcode = MACHINE_SPLIT,
                                             .results = pieces,
                                             .result_count = shape.size,
                                             MACHINE_SOURCES({.value = reversed.value})});
  return pieces[shape.size - 1].value;
}

// Calls a function that gives back its first argument.
static uint32_t through_call(struct machine_selector *selector, uint32_t value, uint32_t variety) {
  struct machine_function *function = selector->cursor.function;
  uint32_t result = machine_new_value(function, machine_shape_of(function, value));
  machine_emit(
      &selector->cursor,
      &(struct machine_instruction){
          .opcode = TOY_CALL,
          .clobbered = {variety % 5, variety % 11},
          MACHINE_RESULTS({.value = result, .assigned = variety % 3, .flags = MACHINE_FIXED}),
          MACHINE_SOURCES({.value = value, .assigned = 1, .flags = MACHINE_FIXED},
                          {.value = value, .assigned = 0, .flags = MACHINE_FIXED})});
  return result;
}

static void enter(struct machine_selector *selector) {
  struct machine_shape shape = {.file = TOY_UNIFORM, .size = 1, .alignment = 1};
  machine_emit(&selector->cursor,
               &(struct machine_instruction){
                   .opcode = TOY_ENTRY,
                   .flags = MACHINE_EFFECT,
                   MACHINE_RESULTS({.value = machine_new_value(selector->cursor.function, shape),
                                    .assigned = 2,
                                    .flags = MACHINE_FIXED})});
}

static void select_value(struct machine_selector *selector, const struct ir_value *value) {
  struct machine_operand sources[3] = {{0}};
  for (uint32_t index = 0; index < value->operand_count; index++) {
    sources[index].value = use(selector, ir_operand(value, index));
  }
  if (value->opcode == IR_STORE) {
    machine_emit(&selector->cursor,
                 &(struct machine_instruction){.opcode = TOY_STORE,
                                               .writes = MACHINE_LOCAL_MEMORY,
                                               .details.words[0] = value->attributes.offset,
                                               MACHINE_SOURCES(sources[0], sources[1])});
  } else if (value->opcode != IR_RETURN) {
    uint32_t result = evaluate(selector, value, sources);
    if (value->opcode == IR_ADD && ir_operand(value, 0)->is_divergent == value->is_divergent) {
      result = through_tuple(selector, result, sources[0].value, value->id);
    } else if (value->opcode == IR_SUBTRACT) {
      result = through_call(selector, result, value->id);
    }
    selector->values[value->id] = result;
  }
}

static struct machine_shape phi_shape(struct machine_selector *selector,
                                      const struct ir_value *phi) {
  (void)selector;
  return scalar_for(phi);
}

static uint32_t phi_source(struct machine_selector *selector, const struct ir_value *phi,
                           const struct ir_value *operand) {
  uint32_t source = use(selector, operand);
  return phi->is_divergent == operand->is_divergent ? source
                                                    : pass_on(selector, scalar_for(phi), source);
}

static void merge(struct machine_selector *selector, const struct ir_value *phi, uint32_t variable,
                  const struct ir_value *operand) {
  (void)phi;
  machine_emit(
      &selector->cursor,
      &(struct machine_instruction){.opcode = TOY_PASS_ON,
                                    .flags = MACHINE_MERGE,
                                    MACHINE_RESULTS({.value = variable, .flags = MACHINE_UPDATES}),
                                    MACHINE_SOURCES({.value = use(selector, operand)})});
}

static void steer(struct machine_selector *selector, enum toy_opcode opcode,
                  const struct machine_join *join, struct machine_operand condition) {
  machine_emit(&selector->cursor,
               &(struct machine_instruction){.opcode = opcode,
                                             .flags = opcode == TOY_OPEN ? 0 : MACHINE_TERMINATOR,
                                             .writes = MACHINE_ACTIVE_LANES,
                                             .details.pointer = join,
                                             MACHINE_SOURCES(condition)});
}

static void branch(struct machine_selector *selector, const struct ir_value *condition, bool when) {
  steer(selector, TOY_BRANCH, NULL,
        (struct machine_operand){.value = use(selector, condition), .immediate = when});
}

static void open_join(struct machine_selector *selector, struct machine_join *join) {
  steer(selector, TOY_OPEN, join, (struct machine_operand){0});
}

static void park(struct machine_selector *selector, struct machine_join *join,
                 const struct ir_value *condition, bool when) {
  steer(selector, TOY_PARK, join,
        (struct machine_operand){.value = use(selector, condition), .immediate = when});
}

static void park_all(struct machine_selector *selector, struct machine_join *join,
                     const struct machine_join *next) {
  (void)next;
  steer(selector, TOY_PARK_ALL, join, (struct machine_operand){0});
}

static void resume(struct machine_selector *selector, struct machine_join *join) {
  steer(selector, TOY_RESUME, join, (struct machine_operand){0});
}

struct machine_function *toy_select(struct ir_function *source, enum machine_graph per_lane_graph) {
  static const struct machine_hooks hooks = {
      .enter = enter,
      .select = select_value,
      .phi_shape = phi_shape,
      .phi_source = phi_source,
      .merge = merge,
      .branch = branch,
      .open = open_join,
      .park = park,
      .park_all = park_all,
      .resume = resume,
  };
  struct machine_file *files =
      ARENA_ARRAY(&source->context->arena, struct machine_file, TOY_FILE_COUNT);
  files[TOY_UNIFORM] = (struct machine_file){.name = "uniform", .widest_move = 2};
  files[TOY_PER_LANE] = (struct machine_file){.name = "per-lane",
                                              .graph = per_lane_graph,
                                              .widest_move = 4,
                                              .is_read_late = true,
                                              .reloads_slowly = true};
  struct machine_selector selector = {
      .cursor.function = machine_create_function(source->context, files, TOY_FILE_COUNT),
      .source = source,
  };
  machine_select(&selector, &hooks, ir_analyze_uniformity(source, TOY_LANES));
  machine_coalesce(selector.cursor.function);
  return selector.cursor.function;
}
