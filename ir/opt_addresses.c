// Lets an access use the address of an earlier one, however the two sums are written: as it is
// where they lie a constant distance apart, and plus a stride where they differ by a multiple of
// one value that is the same in all lanes. Each address is flattened into scaled terms. Under an
// extension that relies on the arithmetic not wrapping, which is certain for both: each access is
// made, and the earlier one dominates the later.
#include "ir/opt_passes.h"

enum { MOST_TERMS = 6, DEEPEST_TERM = 8, FARTHEST_STRIDE = 16 };

struct term {
  struct ir_value *value;
  unsigned flag; // see ir_flag_under
  uint64_t scale;
  const struct ir_value *factor; // of the value, with no greater id; or NULL
};

struct form {
  struct term terms[MOST_TERMS];
  unsigned count;
  uint64_t constant;
  uint64_t hash; // a sum over the terms, so that one can be taken out
  struct ir_value *address;
  const struct ir_block *block;
  uint32_t number; // among the accesses
};

struct sharing {
  struct ir_function *function;
  struct map forms;    // by hash
  struct map partials; // by the hash of all terms but one, plus that one's identity
  const uint8_t *ranks;
  uint32_t ranked_count;
  uint32_t access_count;
};

static bool are_alike(const struct term *first, const struct term *second) {
  return first->value == second->value && first->factor == second->factor &&
         first->flag == second->flag;
}

static uint64_t identity_of(const struct term *term) {
  return ir_mix(ir_mix(term->flag, term->value->id), term->factor ? term->factor->id + 1 : 0);
}

static uint64_t hash_of(const struct term *term) {
  return term->scale ? ir_mix(identity_of(term), term->scale) : 0;
}

static uint64_t scale_in(const struct form *form, const struct term *term) {
  for (unsigned index = 0; index < form->count; index++) {
    if (are_alike(&form->terms[index], term)) {
      return form->terms[index].scale;
    }
  }
  return 0;
}

static bool add_term(struct form *form, struct term term) {
  unsigned index = 0;
  while (index < form->count && !are_alike(&form->terms[index], &term)) {
    index++;
  }
  if (index < form->count) {
    form->terms[index].scale += term.scale;
  } else if (index < MOST_TERMS) {
    form->terms[form->count++] = term;
  }
  return index < MOST_TERMS;
}

static struct ir_value *take_addend(struct ir_value *value, unsigned flag, uint64_t *addend) {
  bool has_addend = value->opcode == IR_ADD && (value->flags & flag) == flag &&
                    ir_is_constant(ir_operand(value, 1));
  *addend = has_addend ? ir_widen_constant(ir_operand(value, 1), flag) : 0;
  return has_addend ? ir_operand(value, 0) : value;
}

// (x + a) * (y + b)
static bool add_product(struct form *form, struct term term) {
  uint64_t addends[2];
  struct ir_value *left = take_addend(ir_operand(term.value, 0), term.flag, &addends[0]);
  struct ir_value *right = take_addend(ir_operand(term.value, 1), term.flag, &addends[1]);
  form->constant += term.scale * addends[0] * addends[1];
  bool swaps = left->id < right->id;
  return add_term(form, (struct term){swaps ? right : left, term.flag, term.scale,
                                      .factor = swaps ? left : right}) &&
         (!addends[0] ||
          add_term(form, (struct term){right, term.flag, .scale = term.scale * addends[0]})) &&
         (!addends[1] ||
          add_term(form, (struct term){left, term.flag, .scale = term.scale * addends[1]}));
}

static bool flatten(struct form *form, struct term term, unsigned depth) {
  const struct ir_value *value = term.value;
  if (ir_is_constant(value)) {
    form->constant += term.scale * ir_widen_constant(value, term.flag);
    return true;
  }
  if (depth && ir_flag_under(value)) {
    return flatten(form,
                   (struct term){ir_operand(value, 0), ir_flag_under(value), .scale = term.scale},
                   depth - 1);
  }
  if (!depth || value->operand_count != 2 || (value->flags & term.flag) != term.flag) {
    return add_term(form, term);
  }
  struct term left = {ir_operand(value, 0), term.flag, .scale = term.scale};
  struct ir_value *right = ir_operand(value, 1);
  if (value->opcode == IR_ADD || value->opcode == IR_SUBTRACT) {
    uint64_t scale = value->opcode == IR_ADD ? term.scale : -term.scale;
    return flatten(form, left, depth - 1) &&
           flatten(form, (struct term){right, term.flag, .scale = scale}, depth - 1);
  }
  if (value->opcode == IR_MULTIPLY && !ir_is_constant(right)) {
    return add_product(form, term);
  }
  if (!ir_is_constant(right) || (value->opcode != IR_MULTIPLY && value->opcode != IR_SHIFT_LEFT)) {
    return add_term(form, term);
  }
  left.scale *= value->opcode == IR_MULTIPLY
                    ? ir_widen_constant(right, term.flag)
                    : UINT64_C(1) << right->attributes.constant % value->bits;
  return flatten(form, left, depth - 1);
}

static bool is_within(const struct form *form, const struct form *other,
                      const struct term *excepted) {
  for (const struct term *term = form->terms; term != form->terms + form->count; term++) {
    if (!(excepted && are_alike(term, excepted)) && scale_in(other, term) != term->scale) {
      return false;
    }
  }
  return true;
}

static bool may_serve(const struct form *earlier, const struct form *form,
                      const struct term *excepted) {
  return earlier && earlier->address->bits == form->address->bits &&
         ir_dominates(earlier->block, form->block) && is_within(earlier, form, excepted) &&
         is_within(form, earlier, excepted);
}

static bool may_be_stride(const struct sharing *sharing, const struct term *term) {
  return !term->factor && term->value->id < sharing->ranked_count &&
         !(sharing->ranks[term->value->id] & IR_RANK_VARIES);
}

static uint64_t partial_hash(const struct form *form, const struct term *term) {
  return form->hash - hash_of(term) + identity_of(term);
}

// A stride's base stays in a register, so it has to be near.
static bool is_near(const struct form *earlier, const struct form *form) {
  return earlier && earlier->block == form->block &&
         form->number - earlier->number <= FARTHEST_STRIDE;
}

// Where the sum adds no more than the term itself, there is nothing to gain.
static bool is_costly(const struct sharing *sharing, const struct form *form) {
  const struct ir_value *added = ir_operand(form->address, 1);
  return added->id < sharing->ranked_count && sharing->ranks[added->id] & IR_RANK_VARIES;
}

static void rebase(struct ir_value *access, struct form *form, const struct form *earlier,
                   struct ir_value *address) {
  access->operands[0] = form->address = address;
  access->attributes.offset =
      sign_extend(access->attributes.offset + form->constant - earlier->constant, address->bits);
  form->constant = earlier->constant;
}

static bool take_stride(struct sharing *sharing, struct ir_value *access, struct form *form) {
  const struct form *nearest = NULL;
  const struct term *stride = NULL;
  for (const struct term *term = form->terms; term != form->terms + form->count; term++) {
    if (!may_be_stride(sharing, term)) {
      continue;
    }
    const struct form *found[] = {map_get(&sharing->partials, partial_hash(form, term)),
                                  map_get(&sharing->forms, form->hash - hash_of(term))};
    for (unsigned index = 0; index < ARRAY_LENGTH(found); index++) {
      if (is_near(found[index], form) && (!nearest || found[index]->number > nearest->number) &&
          may_serve(found[index], form, term)) {
        nearest = found[index];
        stride = term;
      }
    }
  }
  if (!nearest) {
    return false;
  }
  struct ir_builder builder = ir_builder_before(sharing->function, access);
  struct ir_value *step =
      ir_resize(&builder, ir_extension_for(stride->flag), form->address->bits, stride->value);
  step = ir_binary_constant(&builder, IR_MULTIPLY, step, stride->scale - scale_in(nearest, stride));
  rebase(access, form, nearest, ir_binary(&builder, IR_ADD, nearest->address, step));
  return true;
}

static bool share(struct sharing *sharing, struct ir_value *access) {
  struct form form = {
      .address = ir_operand(access, 0), .block = access->block, .number = sharing->access_count++};
  if (form.address->opcode != IR_ADD ||
      !flatten(&form, (struct term){form.address, .scale = 1}, DEEPEST_TERM)) {
    return false;
  }
  form.hash = form.address->bits;
  for (unsigned index = 0; index < form.count; index++) {
    form.hash += hash_of(&form.terms[index]);
  }
  const struct form *earlier = map_get(&sharing->forms, form.hash);
  if (may_serve(earlier, &form, NULL)) {
    bool differs = earlier->address != form.address;
    rebase(access, &form, earlier, earlier->address);
    return differs;
  }
  if (!sharing->ranks) {
    sharing->ranks = ir_rank_values(sharing->function);
    sharing->ranked_count = sharing->function->value_count;
  }
  bool has_changed = is_costly(sharing, &form) && take_stride(sharing, access, &form);
  struct form *kept = arena_copy(sharing->forms.arena, &form, sizeof form);
  map_put(&sharing->forms, form.hash, kept);
  for (unsigned index = 0; index < form.count; index++) {
    if (may_be_stride(sharing, &form.terms[index])) {
      map_put(&sharing->partials, partial_hash(&form, &form.terms[index]), kept);
    }
  }
  return has_changed;
}

bool ir_share_addresses(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct sharing sharing = {
      .function = function, .forms.arena = scratch, .partials.arena = scratch};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (access, block) {
      has_changed |= ir_is_access(access) && share(&sharing, access);
    }
  }
  return has_changed;
}
