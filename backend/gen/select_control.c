// Phis and branches. The hardware keeps each lane's place itself: goto parks lanes at a join
// instruction, which takes them up again. A uniform branch is a jmpi.
#include "backend/gen/select.h"

static struct machine_shape phi_shape(struct machine_selector *shared, const struct ir_value *phi) {
  (void)shared;
  uint8_t size = phi->bits == 64 ? 2 : 1;
  return (struct machine_shape){phi->is_divergent && phi->bits > 1 ? GEN_PER_LANE : GEN_UNIFORM,
                                size, size};
}

static uint32_t phi_source(struct machine_selector *shared, const struct ir_value *phi,
                           const struct ir_value *operand) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  enum gen_type type = gen_container_type(phi);
  return gen_whole(selector, gen_source(selector, operand, type), type,
                   phi_shape(shared, phi).file == GEN_PER_LANE)
      .value;
}

static void merge(struct machine_selector *shared, const struct ir_value *phi, uint32_t variable,
                  const struct ir_value *operand) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  struct machine_shape shape = phi_shape(shared, phi);
  enum gen_type type = gen_container_type(phi);
  struct machine_operand result = {
      .value = variable, .size = shape.size, .kind = shape.file, .modifiers = type};
  if (phi->bits == 1) {
    gen_merge_mask(selector, result, operand);
    return;
  }
  struct machine_operand source = gen_source(selector, operand, type);
  bool is_plain = source.kind == GEN_PER_LANE && gen_is_whole(selector, source);
  result.flags = MACHINE_UPDATES;
  gen_emit(selector, &(struct gen_operation){GEN_MOV, .result = result, .sources = {source},
                                             .flags = is_plain ? MACHINE_MERGE : 0});
}

static void branch(struct machine_selector *shared, const struct ir_value *condition, bool when) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  struct gen_test test = gen_test_condition(selector, condition, false);
  test.is_inverted ^= !when;
  gen_emit(selector, &(struct gen_operation){GEN_JMPI, .details = {.test = test},
                                             .flags = MACHINE_EFFECT | MACHINE_TERMINATOR});
}

static void emit_goto(struct gen_selector *selector, const struct machine_join *join,
                      struct gen_test test) {
  gen_emit(selector, &(struct gen_operation){GEN_GOTO, .details = {test, .join = join},
                                             .flags = MACHINE_EFFECT | MACHINE_TERMINATOR,
                                             .writes = MACHINE_ACTIVE_LANES});
}

static void park(struct machine_selector *shared, struct machine_join *join,
                 const struct ir_value *condition, bool when) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  struct gen_test test = gen_test_condition(selector, condition, true);
  test.is_inverted ^= !when;
  emit_goto(selector, join, test);
}

static void park_all(struct machine_selector *shared, struct machine_join *join,
                     const struct machine_join *next) {
  if (next != join) {
    emit_goto((struct gen_selector *)shared, join, (struct gen_test){0});
  }
}

static void resume(struct machine_selector *shared, struct machine_join *join) {
  (void)join;
  gen_emit((struct gen_selector *)shared,
           &(struct gen_operation){GEN_JOIN, .flags = MACHINE_EFFECT | MACHINE_TERMINATOR,
                                   .writes = MACHINE_ACTIVE_LANES});
}

void gen_set_control_flow_hooks(struct machine_hooks *hooks) {
  hooks->phi_shape = phi_shape;
  hooks->phi_source = phi_source;
  hooks->merge = merge;
  hooks->branch = branch;
  hooks->park = park;
  hooks->park_all = park_all;
  hooks->resume = resume;
}
