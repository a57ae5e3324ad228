// Finds the trees of shifts, masks and ors that only move bytes, such as a byte swap written out
// in full, and makes each dword of one a single v_perm_b32.
#include "backend/amdgpu/selector.h"

enum { DEEPEST_TREE = 8, ZERO_SELECTOR = 0x0c };

struct byte {
  const struct ir_value *value; // NULL for zero
  unsigned index;
};

struct bytes {
  struct byte items[8];
  unsigned cost; // the operations that this replaces
};

// A bit for each byte that may be other than zero.
static unsigned used_bytes(const struct amdgpu_selector *selector, const struct ir_value *value) {
  uint64_t ones = ir_range_of(&selector->ranges, value).possible_ones;
  unsigned used = 0;
  for (unsigned index = 0; index < value->bits / 8U; index++) {
    used |= (unsigned)((ones >> 8 * index & 0xff) != 0) << index;
  }
  return used;
}

static bool is_byte_mask(uint64_t mask) {
  return (mask & UINT64_C(0x0101010101010101)) * 0xff == mask;
}

static bool moves_bytes(const struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct ir_value *last =
      value->operand_count ? ir_operand(value, value->operand_count - 1) : NULL;
  switch (value->opcode) {
  case IR_OR:
    return !(used_bytes(selector, ir_operand(value, 0)) & used_bytes(selector, last));
  case IR_AND:
    return ir_is_constant(last) && is_byte_mask(last->attributes.constant);
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_UNSIGNED:
  case IR_FUNNEL_SHIFT_RIGHT:
    return ir_is_constant(last) && last->attributes.constant % 8 == 0;
  case IR_ZERO_EXTEND:
    return last->bits >= 8;
  case IR_REVERSE_BYTES:
  case IR_TRUNCATE:
  case IR_HIGH_HALF:
  case IR_PACK:
    return true;
  default:
    return false;
  }
}

static struct byte byte_at(const struct bytes *bytes, unsigned index, unsigned count) {
  return index < count ? bytes->items[index] : (struct byte){0};
}

static struct byte moved_byte(const struct ir_value *value, const struct bytes *first,
                              const struct bytes *second, unsigned index) {
  unsigned count = value->bits / 8;
  uint64_t constant = ir_operand(value, value->operand_count - 1)->attributes.constant;
  unsigned shift = constant % value->bits / 8;
  switch (value->opcode) {
  case IR_OR:
    return first->items[index].value ? first->items[index] : second->items[index];
  case IR_AND:
    return byte_at(first, index, constant >> 8 * index & 1 ? count : 0);
  case IR_SHIFT_LEFT:
    return byte_at(first, index - shift, count);
  case IR_SHIFT_RIGHT_UNSIGNED:
    return byte_at(first, index + shift, count);
  case IR_FUNNEL_SHIFT_RIGHT:
    return (index + shift < count ? second : first)->items[(index + shift) % count];
  case IR_REVERSE_BYTES:
    return first->items[count - 1 - index];
  case IR_HIGH_HALF:
    return first->items[index + 4];
  case IR_PACK:
    return (index < 4 ? first : second)->items[index % 4];
  default:
    return first->items[index];
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most DEEPEST_TREE
static struct bytes trace(const struct amdgpu_selector *selector, const struct ir_value *value,
                          unsigned depth) {
  struct bytes bytes = {0};
  unsigned used = used_bytes(selector, value);
  bool is_inner = depth < DEEPEST_TREE &&
                  (depth == 0 || amdgpu_can_fold(selector, value, value->opcode)) &&
                  moves_bytes(selector, value);
  struct bytes operands[2] = {0};
  for (unsigned index = 0; is_inner && index < MIN(value->operand_count, 2); index++) {
    operands[index] = trace(selector, ir_operand(value, index), depth + 1);
  }
  for (unsigned index = 0; index < 8; index++) {
    if (used >> index & 1) {
      bytes.items[index] = is_inner ? moved_byte(value, &operands[0], &operands[1], index)
                                    : (struct byte){value, index};
    }
  }
  bool is_free =
      value->opcode == IR_TRUNCATE || value->opcode == IR_HIGH_HALF || value->opcode == IR_PACK;
  bytes.cost = operands[0].cost + operands[1].cost + (is_inner && !is_free);
  return bytes;
}

// Returns false if the bytes come from more than two dwords.
static bool find_permutation(struct amdgpu_selector *selector, const struct byte bytes[4],
                             struct amdgpu_operation *permute) {
  struct amdgpu_source dwords[2] = {0};
  uint32_t choices = 0;
  for (unsigned index = 0; index < 4; index++) {
    unsigned choice = ZERO_SELECTOR;
    if (bytes[index].value) {
      struct amdgpu_source dword =
          amdgpu_half_of(selector, bytes[index].value, bytes[index].index / 4);
      unsigned place = dwords[0].size && !amdgpu_is_same(dwords[0], dword);
      if (dwords[place].size && !amdgpu_is_same(dwords[place], dword)) {
        return false;
      }
      dwords[place] = dword;
      choice = 4 * place + bytes[index].index % 4;
    }
    choices |= choice << 8 * index;
  }
  *permute = (struct amdgpu_operation){.opcode = AMDGPU_V_PERM_B32,
                                       .sources = {dwords[1].size ? dwords[1] : amdgpu_constant(0),
                                                   dwords[0].size ? dwords[0] : amdgpu_constant(0),
                                                   amdgpu_constant(choices)}};
  return true;
}

bool amdgpu_select_bytes(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (value->opcode != IR_OR || !moves_bytes(selector, value)) {
    return false;
  }
  // Two operations are often one instruction anyway, and the scalar unit cannot permute.
  bool is_scalar = amdgpu_suits_scalar_unit(selector, value);
  struct bytes bytes = trace(selector, value, 0);
  struct amdgpu_operation permutes[2];
  if (bytes.cost < (is_scalar ? 6 : 3) || !find_permutation(selector, bytes.items, &permutes[0]) ||
      !find_permutation(selector, bytes.items + 4, &permutes[1])) {
    return false;
  }
  struct amdgpu_source halves[2];
  for (unsigned half = 0; half < amdgpu_size_of(selector, value); half++) {
    const struct amdgpu_source *sources = permutes[half].sources;
    bool is_unchanged =
        sources[2].constant == 0x03020100 || sources[2].constant == ZERO_SELECTOR * 0x01010101U;
    halves[half] = is_unchanged ? sources[1] : amdgpu_emit(selector, &permutes[half]);
    if (is_scalar && amdgpu_in_vgprs(selector, halves[half])) {
      halves[half] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, halves[half]);
    }
  }
  amdgpu_define_dwords(selector, value, halves);
  return true;
}
