// Checks links and edges first, so that the later checks may follow them. Dominators are found
// afresh (Cooper, Harvey and Kennedy), which also makes this a check on the passes' own analysis.
#include "ir/validate.h"

#include "ir/lower.h"
#include "ir/print.h"
#include "ir/signature.h"

struct node {
  uint32_t order; // one more than its place in postorder; 0 if unreachable
  uint32_t tree_start;
  uint32_t tree_size;
  uint32_t tree_next; // where its next child starts
  uint8_t visited_successors;
  uint8_t listed_successors; // the sides on which the successor lists it as a predecessor
  bool is_seen;
  struct node *dominator;
};

struct validator {
  const struct ir_function *function;
  const char *pass;
  struct arena *arena;
  const struct ir_block *block;
  const struct ir_value *value;
  const struct ir_value **instructions; // by id
  uint32_t *positions;                  // by id, rising within a block
  struct node *nodes;                   // by block index
};

static noreturn void fail(const struct validator *validator, const char *problem) {
  struct text place = {.arena = validator->arena};
  if (validator->block) {
    text_format(&place, " in b%u", validator->block->index);
  }
  if (validator->value) {
    text_append_string(&place, ": ");
    ir_print_instruction(&place, validator->function, validator->value);
  }
  context_fail_internal(validator->function->context, "invalid IR in %s after %s: %s%s",
                        validator->function->name, validator->pass, problem, text_string(&place));
}

static void require(const struct validator *validator, bool condition, const char *problem) {
  if (!condition) {
    fail(validator, problem);
  }
}

static bool is_listed(const struct validator *validator, const struct ir_block *block) {
  return block && ir_block_at(validator->function, block->index) == block;
}

static void check_links(struct validator *validator, const struct ir_block *block) {
  const struct ir_value *previous = NULL;
  uint32_t position = 0;
  for (const struct ir_value *value = block->first; value; value = value->next) {
    require(validator, value->block == block && value->previous == previous,
            "the list of instructions is broken");
    require(validator, value->opcode < IR_OPCODE_COUNT, "an operation is unknown");
    require(validator,
            value->id < validator->function->value_count && !validator->instructions[value->id],
            "an id is out of range or used twice");
    validator->instructions[value->id] = value;
    validator->positions[value->id] = position++;
    previous = value;
  }
  require(validator, block->last == previous, "the list of instructions is broken");
  require(validator, previous && ir_has_property(previous, IR_TERMINATOR), "no terminator");
}

static void check_edges(struct validator *validator, const struct ir_block *block) {
  unsigned count = block->last->opcode == IR_BRANCH ? 2 : block->last->opcode == IR_JUMP;
  for (unsigned side = 0; side < 2; side++) {
    const struct ir_block *successor = block->successors[side];
    require(validator, side < count ? is_listed(validator, successor) : !successor,
            "the successors do not suit the terminator");
  }
  require(validator, count < 2 || block->successors[0] != block->successors[1],
          "both sides of a branch are the same");
  require(validator, block->index != 0 || block->predecessors.count == 0,
          "the entry has a predecessor");
  VECTOR_EACH (predecessor, &block->predecessors) {
    require(validator, is_listed(validator, *predecessor), "a predecessor has been removed");
    unsigned side = (*predecessor)->successors[0] != block;
    uint8_t *listed = &validator->nodes[(*predecessor)->index].listed_successors;
    require(validator, (*predecessor)->successors[side] == block && !(*listed >> side & 1),
            "a predecessor has no edge of its own");
    *listed |= 1U << side;
  }
}

static ir_block_vector find_postorder(struct validator *validator) {
  ir_block_vector order = {0};
  ir_block_vector stack = {0};
  VECTOR_PUSH(validator->arena, &stack, validator->function->blocks.items[0]);
  while (stack.count) {
    struct ir_block *block = VECTOR_LAST(&stack);
    struct node *node = &validator->nodes[block->index];
    node->is_seen = true;
    if (node->visited_successors == ir_successor_count(block)) {
      VECTOR_PUSH(validator->arena, &order, VECTOR_POP(&stack));
      node->order = order.count;
      continue;
    }
    struct ir_block *successor = block->successors[node->visited_successors++];
    if (!validator->nodes[successor->index].is_seen) {
      VECTOR_PUSH(validator->arena, &stack, successor);
    }
  }
  return order;
}

static struct node *common_dominator(struct node *left, struct node *right) {
  while (left != right) {
    if (left->order < right->order) {
      left = left->dominator;
    } else {
      right = right->dominator;
    }
  }
  return left;
}

static void find_dominators(struct validator *validator) {
  struct node *nodes = validator->nodes;
  ir_block_vector order = find_postorder(validator);
  nodes[0].dominator = &nodes[0];
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (uint32_t place = order.count - 1; place-- > 0;) {
      const struct ir_block *block = order.items[place];
      struct node *dominator = NULL;
      VECTOR_EACH (predecessor, &block->predecessors) {
        struct node *node = &nodes[(*predecessor)->index];
        if (node->dominator) {
          dominator = dominator ? common_dominator(dominator, node) : node;
        }
      }
      has_changed |= nodes[block->index].dominator != dominator;
      nodes[block->index].dominator = dominator;
    }
  }
  for (uint32_t place = 0; place + 1 < order.count; place++) {
    struct node *node = &nodes[order.items[place]->index];
    node->dominator->tree_size += ++node->tree_size;
  }
  nodes[0].tree_size++;
  nodes[0].tree_next = 1;
  for (uint32_t place = order.count - 1; place-- > 0;) {
    struct node *node = &nodes[order.items[place]->index];
    node->tree_start = node->dominator->tree_next;
    node->tree_next = node->tree_start + 1;
    node->dominator->tree_next += node->tree_size;
  }
}

static bool is_available(const struct validator *validator, const struct ir_value *operand,
                         const struct ir_value *user) {
  const struct node *definition = &validator->nodes[operand->block->index];
  const struct node *use = &validator->nodes[user->block->index];
  if (use->order == 0) {
    return true;
  }
  if (definition == use) {
    return validator->positions[operand->id] < validator->positions[user->id];
  }
  return use->tree_start - definition->tree_start < definition->tree_size;
}

static bool is_width(unsigned bits) {
  return bits == 1 || (is_power_of_two(bits) && bits >= 8 && bits <= 64);
}

static void check_operand(const struct validator *validator, uint32_t index) {
  const struct ir_value *value = validator->value;
  const struct ir_function *function = validator->function;
  require(validator, value->operands[index], "an operand is missing");
  const struct ir_value *operand = ir_operand(value, index);
  if (value->opcode != IR_EXTRACT) {
    require(validator, is_width(operand->bits) && operand->components == 1,
            "an operand is not one value");
  }
  unsigned bits = ir_operand_bits(value, index);
  require(validator, bits == 0 || bits == operand->bits, "an operand has the wrong width");
  if (operand->opcode == IR_CONSTANT) {
    bool is_own = false;
    for (size_t width = 0; width < ARRAY_LENGTH(function->constants); width++) {
      is_own |= map_get(&function->constants[width], operand->attributes.constant) == operand;
    }
    require(validator, is_own, "a constant is not the function's own");
  } else if (operand->opcode != IR_UNDEFINED) {
    require(validator,
            operand->id < function->value_count && validator->instructions[operand->id] == operand,
            "an operand is not in the function");
    const struct ir_value *user =
        value->opcode == IR_PHI ? value->block->predecessors.items[index]->last : value;
    require(validator, is_available(validator, operand, user),
            "an operand does not dominate its use");
  }
}

static void check_operand_count(const struct validator *validator) {
  const struct ir_value *value = validator->value;
  uint32_t least = ir_opcodes[value->opcode].operand_count;
  uint32_t most = least;
  switch (value->opcode) {
  case IR_PHI:
    least = most = value->block->predecessors.count;
    break;
  case IR_ATOMIC:
    least = most = value->attributes.index == IR_ATOMIC_COMPARE_EXCHANGE ? 3 : 2;
    break;
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_READ:
  case IR_IMAGE_WRITE:
    least = value->opcode == IR_IMAGE_WRITE ? 5 : 1 + (value->opcode == IR_IMAGE_SAMPLE);
    least = most = least + ir_coordinate_count(value->attributes.image.kind);
    break;
  case IR_STORE:
    least = 2;
    most = 1 + IR_MOST_COMPONENTS;
    break;
  case IR_REGION:
  case IR_GATHER:
    least = 1 + (value->opcode == IR_GATHER);
    most = least + 7;
    break;
  default:
    if (least == IR_VARIADIC) {
      least = 0;
      most = value->opcode == IR_RETURN && validator->function->kernel ? 0 : UINT32_MAX;
    }
  }
  require(validator, value->operand_count >= least && value->operand_count <= most,
          "the wrong number of operands");
}

static bool has_suitable_widths(const struct ir_value *value) {
  const struct ir_value *first = value->operand_count ? ir_operand(value, 0) : value;
  switch (value->opcode) {
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
  case IR_COMPARE_FLOAT:
    return first->bits >= 8 && first->bits == ir_operand(value, 1)->bits;
  case IR_TRUNCATE:
    return value->bits >= 8 && value->bits < first->bits;
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    return value->bits > first->bits;
  case IR_FLOAT_CONVERT:
    return value->bits >= 16 && value->bits != first->bits;
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
  case IR_SCALE:
    return value->bits >= 16 && first->bits >= 8;
  case IR_ATOMIC:
    return value->bits >= 32;
  case IR_SHUFFLE:
  case IR_READ_FIRST:
  case IR_REDUCE:
  case IR_SCAN_INCLUSIVE:
  case IR_SCAN_EXCLUSIVE:
    return value->bits >= 8;
  case IR_STORE:
  case IR_BLOCK_WRITE:
    for (uint32_t index = 2; index < value->operand_count; index++) {
      if (ir_operand(value, index)->bits != ir_operand(value, 1)->bits) {
        return false;
      }
    }
    return ir_operand(value, 1)->bits >= 8;
  case IR_EXTRACT:
    return first->opcode == IR_CALL || (first->components > 1 && first->bits == value->bits &&
                                        value->attributes.index < first->components);
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_NOT:
  case IR_SELECT:
  case IR_PARAMETER:
    return true;
  default:
    return value->bits != 1 || !ir_has_property(value, IR_PURE | IR_READS);
  }
}

static void check_widths(const struct validator *validator) {
  const struct ir_value *value = validator->value;
  int fixed = ir_fixed_bits(value);
  require(validator, fixed < 0 ? is_width(value->bits) : fixed == value->bits,
          "the result has the wrong width");
  unsigned most = value->opcode == IR_CALL || value->opcode == IR_NATIVE ? UINT8_MAX
                  : value->opcode == IR_LOAD                             ? IR_MOST_COMPONENTS
                                                                         : 1;
  bool is_texel = value->opcode == IR_IMAGE_SAMPLE || value->opcode == IR_IMAGE_READ;
  require(validator,
          is_texel ? value->components == 4 : value->components >= 1 && value->components <= most,
          "the wrong number of components");
  require(validator, !ir_has_property(value, IR_FLOAT) || ir_operand(value, 0)->bits >= 16,
          "a float is too narrow");
  require(validator, has_suitable_widths(value), "the widths do not suit the operation");
}

static bool is_stride(unsigned stride) {
  return stride == 0 || (is_power_of_two(stride) && stride <= 16);
}

static bool is_piece_of_argument(const struct ir_kernel *kernel, const struct ir_value *value) {
  uint64_t offset = value->attributes.offset;
  unsigned size = value->bits / 8;
  if (value->attributes.index >= kernel->arguments.count || size == 0) {
    return false;
  }
  const struct ir_argument *argument = &kernel->arguments.items[value->attributes.index];
  // A target's runtime may describe a pointer in one more dword.
  uint32_t whole =
      argument->size + (argument->kind == IR_ARGUMENT_POINTER && argument->size == 8 ? 4 : 0);
  return offset % size == 0 && offset < whole && offset + size <= whole;
}

static bool suits_format(const struct ir_module *module, const struct ir_value *value) {
  if (value->attributes.index >= module->printf_formats.count) {
    return false;
  }
  uint32_t next = 0;
  VECTOR_EACH (argument, &module->printf_formats.items[value->attributes.index].arguments) {
    for (unsigned index = 0; !argument->string && index < argument->components; index++, next++) {
      if (next == value->operand_count || !value->operands[next] ||
          value->operands[next]->bits != argument->bits) {
        return false;
      }
    }
  }
  return next == value->operand_count;
}

static bool has_suitable_attributes(const struct ir_function *function,
                                    const struct ir_value *value) {
  const struct ir_attributes *attributes = &value->attributes;
  uint32_t index = attributes->index;
  switch (value->opcode) {
  case IR_PARAMETER:
    return function->kernel ? is_piece_of_argument(function->kernel, value) : !attributes->offset;
  case IR_OBJECT_ADDRESS: {
    const struct ir_object *object = attributes->object;
    if (object && object->space == IR_SPACE_PRIVATE) {
      return object->index < function->objects.count &&
             function->objects.items[object->index] == object;
    }
    return object && object->index < function->module->objects.count &&
           function->module->objects.items[object->index] == object;
  }
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
    return index <= IR_ORDERED;
  case IR_COMPARE_FLOAT:
    return index <= (IR_ORDERED | IR_UNORDERED);
  case IR_ATOMIC:
    return index < IR_ATOMIC_COUNT;
  case IR_FENCE:
  case IR_BARRIER:
    return index < 2 * IR_FENCE_DEVICE;
  case IR_CAST_SPACE:
    return index < IR_SPACE_COUNT &&
           (index == IR_SPACE_GENERIC) != (attributes->space == IR_SPACE_GENERIC);
  case IR_REGION:
    return attributes->region.offset < 8 && is_power_of_two(attributes->region.width) &&
           attributes->region.width <= 8 && is_stride(attributes->region.vertical_stride) &&
           is_stride(attributes->region.horizontal_stride);
  case IR_REDUCE:
  case IR_SCAN_INCLUSIVE:
  case IR_SCAN_EXCLUSIVE:
    return ir_word(ir_index_words(value->opcode), index);
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_READ:
  case IR_IMAGE_WRITE:
  case IR_IMAGE_QUERY:
    return attributes->image.kind < IR_IMAGE_KIND_COUNT &&
           attributes->image.texel < IR_TEXEL_COUNT && index < IR_QUERY_COUNT &&
           (value->opcode == IR_IMAGE_SAMPLE || !attributes->image.has_float_coordinates);
  case IR_PRINTF:
    return suits_format(function->module, value);
  case IR_FORCE_WIDTH:
    return is_width(index) && index >= 8;
  case IR_READ_VARIABLE:
  case IR_WRITE_VARIABLE:
    return index < function->variable_count;
  case IR_CALL:
    return attributes->callee && !attributes->callee->kernel;
  default:
    return value->opcode == IR_EXTRACT || value->opcode == IR_NATIVE || index < 3;
  }
}

static void check_attributes(const struct validator *validator) {
  const struct ir_value *value = validator->value;
  const struct ir_attributes *attributes = &value->attributes;
  unsigned set = ir_attributes_of(value->opcode);
  struct ir_attributes used = {
      .constant = set & (IR_HAS_OFFSET | IR_HAS_OBJECT | IR_HAS_CALLEE) ? attributes->constant : 0,
      .index = set & IR_HAS_INDEX ? attributes->index : 0,
      .alignment = set & IR_HAS_ALIGNMENT ? attributes->alignment : 0,
      .space = set & IR_HAS_SPACE ? attributes->space : 0,
      .cluster = set & IR_HAS_CLUSTER ? attributes->cluster : 0,
  };
  if (set & IR_HAS_REGION) {
    used.region = attributes->region;
  } else if (set & IR_HAS_IMAGE) {
    used.image = attributes->image;
  }
  require(validator,
          used.constant == attributes->constant && used.index == attributes->index &&
              used.alignment == attributes->alignment && used.space == attributes->space &&
              used.cluster == attributes->cluster,
          "an unused attribute is not zero");
  require(validator, value->flags >> ir_flag_words.count == 0, "an unknown flag");
  require(validator, used.space < IR_SPACE_COUNT, "an unknown address space");
  require(validator, used.cluster == 0 || (is_power_of_two(used.cluster) && used.cluster >= 8),
          "the cluster is not 8, 16, 32 or 64 lanes");
  if (value->opcode == IR_LOAD || value->opcode == IR_STORE || used.alignment != 0) {
    require(validator, is_power_of_two(used.alignment) && used.alignment <= IR_LARGEST_ALIGNMENT,
            "the alignment is not a power of two in range");
  }
  require(validator, has_suitable_attributes(validator->function, value),
          "the attributes do not suit the operation");
}

static void check_instruction(const struct validator *validator) {
  const struct ir_value *value = validator->value;
  require(validator, value->opcode != IR_CONSTANT && value->opcode != IR_UNDEFINED,
          "a constant is in a block");
  require(validator, !value->replacement, "a replaced instruction is still in its block");
  require(validator, value->location.line != 0, "no source location");
  require(validator, !value->next || !ir_has_property(value, IR_TERMINATOR),
          "a terminator is not last");
  require(validator,
          value->opcode != IR_PHI || !value->previous || value->previous->opcode == IR_PHI,
          "a phi follows another operation");
  check_operand_count(validator);
  check_attributes(validator);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    check_operand(validator, index);
  }
  check_widths(validator);
}

static void check_graph(struct validator *validator) {
  const struct ir_function *function = validator->function;
  require(validator, function->blocks.count != 0, "no entry block");
  for (uint32_t index = 0; index < function->blocks.count; index++) {
    validator->block = function->blocks.items[index];
    require(validator, validator->block->index == index, "a block has the wrong index");
    check_links(validator, validator->block);
    check_edges(validator, validator->block);
  }
  IR_EACH_BLOCK (block, function) {
    validator->block = block;
    require(validator,
            validator->nodes[block->index].listed_successors == low_bits(ir_successor_count(block)),
            "a successor does not list the block as a predecessor");
  }
  find_dominators(validator);
}

void ir_validate(const struct ir_function *function, const char *pass) {
  struct arena *arena = &function->context->scratch;
  struct arena_mark mark = arena_mark(arena);
  struct validator validator = {
      .function = function,
      .pass = pass,
      .arena = arena,
      .instructions = ARENA_ARRAY(arena, const struct ir_value *, function->value_count),
      .positions = ARENA_ARRAY(arena, uint32_t, function->value_count),
      .nodes = ARENA_ARRAY(arena, struct node, function->blocks.count),
  };
  check_graph(&validator);
  IR_EACH_BLOCK (block, function) {
    validator.block = block;
    IR_EACH_INSTRUCTION (value, block) {
      validator.value = value;
      check_instruction(&validator);
    }
  }
  arena_rewind(arena, mark);
}

void ir_validate_lowered(const struct ir_function *function, const char *pass) {
  ir_validate(function, pass);
  struct validator validator = {
      .function = function, .pass = pass, .arena = &function->context->scratch};
  IR_EACH_BLOCK (block, function) {
    validator.block = block;
    IR_EACH_INSTRUCTION (value, block) {
      validator.value = value;
      require(&validator, ir_is_lowered(function, value), "the target lacks the operation");
    }
  }
}
