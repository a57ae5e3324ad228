// Lets an access use the address of an earlier one from which it lies a constant distance, however
// the two sums are written. Each address is flattened into scaled terms. Under an extension that
// relies on the arithmetic not wrapping, which is certain for both: each access is made, and the
// earlier one dominates the later.
#include "ir/opt_passes.h"

enum { MOST_TERMS = 6, DEEPEST_TERM = 8 };

struct term {
  const struct ir_value *value;
  unsigned flag; // see ir_flag_under
  uint64_t scale;
};

struct form {
  struct term terms[MOST_TERMS]; // by id
  unsigned count;
  uint64_t constant;
  const struct ir_value *access;
};

static bool add_term(struct form *form, struct term term) {
  if (form->count == MOST_TERMS) {
    return false;
  }
  unsigned index = form->count++;
  for (; index && form->terms[index - 1].value->id > term.value->id; index--) {
    form->terms[index] = form->terms[index - 1];
  }
  form->terms[index] = term;
  return true;
}

static bool flatten(struct form *form, struct term term, unsigned depth) {
  const struct ir_value *value = term.value;
  if (ir_is_constant(value)) {
    form->constant += term.scale * ir_widen_constant(value, term.flag);
    return true;
  }
  if (depth && ir_flag_under(value)) {
    return flatten(form, (struct term){ir_operand(value, 0), ir_flag_under(value), term.scale},
                   depth - 1);
  }
  if (!depth || value->operand_count != 2 || (value->flags & term.flag) != term.flag) {
    return add_term(form, term);
  }
  struct term left = {ir_operand(value, 0), term.flag, term.scale};
  const struct ir_value *right = ir_operand(value, 1);
  if (value->opcode == IR_ADD || value->opcode == IR_SUBTRACT) {
    uint64_t scale = value->opcode == IR_ADD ? term.scale : -term.scale;
    return flatten(form, left, depth - 1) &&
           flatten(form, (struct term){right, term.flag, scale}, depth - 1);
  }
  if (!ir_is_constant(right) || (value->opcode != IR_MULTIPLY && value->opcode != IR_SHIFT_LEFT)) {
    return add_term(form, term);
  }
  left.scale *= value->opcode == IR_MULTIPLY
                    ? ir_widen_constant(right, term.flag)
                    : UINT64_C(1) << right->attributes.constant % value->bits;
  return flatten(form, left, depth - 1);
}

static uint64_t hash_of(const struct form *form) {
  uint64_t hash = form->access->operands[0]->bits;
  for (unsigned index = 0; index < form->count; index++) {
    hash = ir_mix(ir_mix(hash, form->terms[index].value->id), form->terms[index].scale);
  }
  return hash;
}

static bool have_same_terms(const struct form *first, const struct form *second) {
  bool is_same = first->count == second->count &&
                 first->access->operands[0]->bits == second->access->operands[0]->bits;
  for (unsigned index = 0; is_same && index < first->count; index++) {
    const struct term *term = &first->terms[index];
    const struct term *other = &second->terms[index];
    is_same =
        term->value == other->value && term->flag == other->flag && term->scale == other->scale;
  }
  return is_same;
}

bool ir_share_addresses(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct map forms = {.arena = scratch};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (access, block) {
      if (!ir_is_access(access)) {
        continue;
      }
      struct ir_value *address = ir_operand(access, 0);
      struct form form = {.access = access};
      if (address->opcode != IR_ADD ||
          !flatten(&form, (struct term){address, .scale = 1}, DEEPEST_TERM)) {
        continue;
      }
      const struct form *earlier = map_get(&forms, hash_of(&form));
      if (!earlier || !have_same_terms(earlier, &form) ||
          !ir_dominates(earlier->access->block, block)) {
        map_put(&forms, hash_of(&form), arena_copy(scratch, &form, sizeof form));
      } else if (ir_operand(earlier->access, 0) != address) {
        access->operands[0] = ir_operand(earlier->access, 0);
        access->attributes.offset = sign_extend(
            access->attributes.offset + form.constant - earlier->constant, address->bits);
        has_changed = true;
      }
    }
  }
  return has_changed;
}
