// Operations across the lanes of a cluster, by DPP, ds_bpermute and lane masks.
#include "backend/amdgpu/selector.h"

enum { ROW_SIZE = 16, PERMUTE_LATENCY = 64, NOT_READ = -1 };

static struct amdgpu_source with_constant(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                          struct amdgpu_source source, uint32_t constant) {
  return amdgpu_integer(selector, opcode, source, amdgpu_constant(constant));
}

static struct amdgpu_source lane_id(struct amdgpu_selector *selector) {
  struct amdgpu_source all = amdgpu_constant(UINT32_MAX);
  struct amdgpu_source low =
      AMDGPU_EMIT(selector, AMDGPU_V_MBCNT_LO_U32_B32, all, amdgpu_constant(0));
  return selector->wave_size == 32 ? low
                                   : AMDGPU_EMIT(selector, AMDGPU_V_MBCNT_HI_U32_B32, all, low);
}

// RDNA runs a wave of 64 as two halves, and ds_bpermute stays within each.
static unsigned permute_reach(const struct amdgpu_selector *selector) {
  return amdgpu_is_rdna(selector->target) ? 32 : 64;
}

// What ds_bpermute takes to read lane `index`, modulo the cluster, of each lane's own cluster.
static struct amdgpu_source permute_address(struct amdgpu_selector *selector, unsigned cluster,
                                            struct amdgpu_source lane, struct amdgpu_source index) {
  return with_constant(
      selector, IR_SHIFT_LEFT,
      AMDGPU_EMIT(selector, AMDGPU_V_BFI_B32, amdgpu_constant(cluster - 1), index, lane), 2);
}

static struct amdgpu_source permute(struct amdgpu_selector *selector, struct amdgpu_source address,
                                    struct amdgpu_source source) {
  if (!amdgpu_in_vgprs(selector, source)) {
    return source;
  }
  return amdgpu_emit(selector, &(struct amdgpu_operation){.opcode = AMDGPU_DS_BPERMUTE_B32,
                                                          .sources = {address, source},
                                                          .latency = PERMUTE_LATENCY});
}

// The DPP control that makes each lane read `lanes[lane]` of its cluster, or -1 if there is none.
static int find_dpp_control(const int *lanes, int cluster) {
  int quad[4] = {NOT_READ, NOT_READ, NOT_READ, NOT_READ};
  bool is_quad = true;
  bool is_shift = true;
  int distance = INT32_MAX;
  for (int lane = 0; lane < cluster; lane++) {
    if (lanes[lane] != NOT_READ) {
      is_quad &= lanes[lane] / 4 == lane / 4 &&
                 (quad[lane % 4] == NOT_READ || quad[lane % 4] == lanes[lane] % 4);
      quad[lane % 4] = lanes[lane] % 4;
      is_shift &= lanes[lane] / ROW_SIZE == lane / ROW_SIZE &&
                  (distance == INT32_MAX || distance == lanes[lane] - lane);
      distance = lanes[lane] - lane;
    }
  }
  if (is_shift) {
    return distance >= 0 ? AMDGPU_DPP_ROW_SHIFT_LEFT + distance
                         : AMDGPU_DPP_ROW_SHIFT_RIGHT - distance;
  }
  return is_quad ? (quad[0] & 3) | (quad[1] & 3) << 2 | (quad[2] & 3) << 4 | (quad[3] & 3) << 6
                 : -1;
}

static struct amdgpu_source region_address(struct amdgpu_selector *selector,
                                           const struct ir_value *value) {
  struct ir_region region = value->attributes.region;
  unsigned cluster = value->attributes.cluster;
  unsigned column_bits = __builtin_ctz(region.width);
  struct amdgpu_source lane = lane_id(selector);
  struct amdgpu_source row =
      amdgpu_bit_field(selector, lane, column_bits, __builtin_ctz(cluster) - column_bits, false);
  struct amdgpu_source index =
      AMDGPU_EMIT(selector, AMDGPU_V_MAD_U32_U24, row, amdgpu_constant(region.vertical_stride),
                  amdgpu_constant(region.offset));
  if (region.width > 1 && region.horizontal_stride > 0) {
    index = AMDGPU_EMIT(selector, AMDGPU_V_MAD_U32_U24,
                        with_constant(selector, IR_AND, lane, region.width - 1),
                        amdgpu_constant(region.horizontal_stride), index);
  }
  return permute_address(selector, cluster, lane, index);
}

static struct amdgpu_source region_half(struct amdgpu_selector *selector,
                                        const struct ir_value *value, struct amdgpu_source address,
                                        unsigned half) {
  struct ir_region region = value->attributes.region;
  unsigned cluster = value->attributes.cluster;
  unsigned elements[AMDGPU_LARGEST_WAVE];
  bool reads_past_end = false;
  for (unsigned lane = 0; lane < selector->wave_size; lane++) {
    elements[lane] = ir_region_element(region, lane % cluster);
    reads_past_end |= elements[lane] / cluster >= value->operand_count;
  }
  struct amdgpu_source result = reads_past_end ? amdgpu_constant(0) : (struct amdgpu_source){0};
  for (uint32_t operand = 0; operand < value->operand_count; operand++) {
    int lanes[AMDGPU_LARGEST_WAVE];
    uint64_t readers = 0;
    for (unsigned lane = 0; lane < selector->wave_size; lane++) {
      bool reads = elements[lane] / cluster == operand;
      lanes[lane] = reads ? (int)(elements[lane] % cluster) : NOT_READ;
      readers |= (uint64_t)reads << lane;
    }
    if (!readers) {
      continue;
    }
    struct amdgpu_source source = amdgpu_half_of(selector, ir_operand(value, operand), half);
    int control = find_dpp_control(lanes, (int)cluster);
    if (control < 0) {
      source = permute(selector, address, source);
    } else if (control != AMDGPU_DPP_ROW_SHIFT_LEFT && amdgpu_in_vgprs(selector, source)) {
      source = amdgpu_emit(selector,
                           &(struct amdgpu_operation){.opcode = AMDGPU_V_MOV_B32,
                                                      .sources = {source},
                                                      .details = {.format = AMDGPU_DPP,
                                                                  .dpp_control = control,
                                                                  .flags = AMDGPU_BOUND_CONTROL}});
    }
    result = result.size ? AMDGPU_EMIT(selector, AMDGPU_V_CNDMASK_B32, result, source,
                                       amdgpu_mask_constant(selector, readers))
                         : source;
  }
  return result;
}

static struct amdgpu_source gather_half(struct amdgpu_selector *selector,
                                        const struct ir_value *value, struct amdgpu_source address,
                                        unsigned half) {
  const struct ir_value *index = ir_operand(value, 0);
  unsigned cluster = value->attributes.cluster;
  struct amdgpu_source result = amdgpu_constant(0);
  for (uint32_t count = value->operand_count - 1; count > 0; count--) {
    struct amdgpu_source source =
        permute(selector, address, amdgpu_half_of(selector, ir_operand(value, count), half));
    if (ir_range_of(&selector->ranges, index).maximum < count * cluster) {
      result = source;
      continue;
    }
    AMDGPU_EMIT_TO(selector, amdgpu_vcc(selector), AMDGPU_V_CMP_LT_U32,
                   amdgpu_source_of(selector, index), amdgpu_constant(count * cluster));
    result = AMDGPU_EMIT(selector, AMDGPU_V_CNDMASK_B32, result, source, amdgpu_vcc(selector));
  }
  return result;
}

static void select_exchange(struct amdgpu_selector *selector, const struct ir_value *value) {
  REQUIRE(selector->context,
          value->bits > 1 && value->attributes.cluster <= permute_reach(selector));
  bool is_region = value->opcode == IR_REGION;
  struct amdgpu_source address =
      is_region ? region_address(selector, value)
                : permute_address(selector, value->attributes.cluster, lane_id(selector),
                                  amdgpu_operand_of(selector, value, 0));
  struct amdgpu_source halves[2];
  for (unsigned half = 0; half < amdgpu_size_of(selector, value); half++) {
    halves[half] = (is_region ? region_half : gather_half)(selector, value, address, half);
  }
  amdgpu_define_dwords(selector, value, halves);
}

// The active lanes where `condition` equals `when`. SCC says whether there are any.
static struct amdgpu_source ballot(struct amdgpu_selector *selector,
                                   const struct ir_value *condition, bool when) {
  struct amdgpu_condition lanes = amdgpu_condition_of(selector, condition);
  return AMDGPU_EMIT(selector, when != lanes.is_inverted ? AMDGPU_S_AND_B64 : AMDGPU_S_ANDN2_B64,
                     amdgpu_exec(selector), lanes.mask);
}

static void select_ballot(struct amdgpu_selector *selector, const struct ir_value *value) {
  struct amdgpu_source lanes = ballot(selector, ir_operand(value, 0), true);
  if (lanes.size == 2) {
    amdgpu_define(selector, value, lanes);
  } else {
    amdgpu_define_halves(selector, value, lanes, amdgpu_constant(0));
  }
}

// All lanes agree if none dissents, so both votes look for any lane of the cluster in a mask.
static struct amdgpu_source vote(struct amdgpu_selector *selector, const struct ir_value *value) {
  bool wants_all = value->opcode == IR_VOTE_ALL;
  unsigned cluster = value->attributes.cluster;
  if (!ir_operand(value, 0)->is_divergent) {
    return amdgpu_operand_of(selector, value, 0);
  }
  struct amdgpu_source lanes = ballot(selector, ir_operand(value, 0), !wants_all);
  if (cluster == selector->wave_size) {
    return AMDGPU_EMIT(selector, AMDGPU_S_CSELECT_B64,
                       amdgpu_mask_constant(selector, wants_all ? 0 : -1),
                       amdgpu_mask_constant(selector, wants_all ? -1 : 0));
  }
  struct amdgpu_source first =
      with_constant(selector, IR_AND, lane_id(selector), selector->wave_size - cluster);
  lanes = AMDGPU_EMIT(selector, lanes.size == 2 ? AMDGPU_V_LSHRREV_B64 : AMDGPU_V_LSHRREV_B32,
                      first, lanes);
  struct amdgpu_source own =
      amdgpu_bit_field(selector, amdgpu_part(lanes, 0, 1), 0, cluster, false);
  return AMDGPU_EMIT(selector, wants_all ? AMDGPU_V_CMP_EQ_U32 : AMDGPU_V_CMP_NE_U32,
                     amdgpu_constant(0), own);
}

static struct amdgpu_address block_address(struct amdgpu_selector *selector,
                                           const struct ir_value *value) {
  const struct ir_value *pointer = ir_operand(value, 0);
  unsigned cluster = value->attributes.cluster;
  struct amdgpu_source lane = lane_id(selector);
  struct amdgpu_address address = {
      .space = value->attributes.space,
      .vector = with_constant(selector, IR_SHIFT_LEFT,
                              with_constant(selector, IR_AND, lane, cluster - 1), 2),
      .alignment = 4};
  if (pointer->bits == 64 && amdgpu_is_scalar(selector, pointer)) {
    address.scalar = amdgpu_source_of(selector, pointer);
    return address;
  }
  struct amdgpu_source first = permute_address(selector, cluster, lane, amdgpu_constant(0));
  struct amdgpu_pair start = {.low =
                                  permute(selector, first, amdgpu_half_of(selector, pointer, 0))};
  if (pointer->bits == 32) {
    address.vector = amdgpu_integer(selector, IR_ADD, start.low, address.vector);
    return address;
  }
  start.high = permute(selector, first, amdgpu_half_of(selector, pointer, 1));
  struct amdgpu_pair sum = amdgpu_carry_chain(
      selector, IR_ADD, start, (struct amdgpu_pair){address.vector, amdgpu_constant(0)});
  address.vector =
      amdgpu_collect(selector, AMDGPU_VECTOR_FILE, (struct amdgpu_source[]){sum.low, sum.high}, 2);
  return address;
}

static struct amdgpu_source variable_from(struct amdgpu_selector *selector,
                                          struct amdgpu_source source) {
  uint32_t variable = machine_new_variable(selector->base.cursor.function,
                                           amdgpu_shape(selector, AMDGPU_VECTOR_FILE, 1));
  machine_emit_copy(&selector->base.cursor, variable,
                    amdgpu_copy(selector, AMDGPU_VECTOR_FILE, source).value);
  return (struct amdgpu_source){.value = variable, .size = 1};
}

// Corrects `permuted` in the lanes that read the other half of the wave.
static struct amdgpu_source fetch_far_lanes(struct amdgpu_selector *selector,
                                            struct amdgpu_source permuted,
                                            struct amdgpu_source source,
                                            struct amdgpu_source lane) {
  lane = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, lane);
  struct amdgpu_source is_far =
      AMDGPU_EMIT(selector, AMDGPU_V_CMP_LE_U32, amdgpu_constant(permute_reach(selector)),
                  amdgpu_integer(selector, IR_XOR, lane, lane_id(selector)));
  struct amdgpu_source result = variable_from(selector, permuted);
  struct machine_operand results[] = {
      amdgpu_value_operand(selector, result),
      amdgpu_value_operand(selector,
                           amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, selector->mask_size)),
      amdgpu_value_operand(selector, amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, 1))};
  results[0].flags = MACHINE_UPDATES;
  machine_emit(
      &selector->base.cursor,
      &(struct machine_instruction){.opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_FETCH_LANES,
                                    .reads = MACHINE_ACTIVE_LANES,
                                    .writes = AMDGPU_SCC_STATE | AMDGPU_VCC_STATE,
                                    .results = results,
                                    .result_count = ARRAY_LENGTH(results),
                                    MACHINE_SOURCES(amdgpu_value_operand(selector, source),
                                                    amdgpu_value_operand(selector, lane),
                                                    amdgpu_value_operand(selector, is_far))});
  return result;
}

static struct amdgpu_source shuffle(struct amdgpu_selector *selector,
                                    const struct ir_value *value) {
  struct amdgpu_source source = amdgpu_operand_of(selector, value, 0);
  struct amdgpu_source lane = amdgpu_operand_of(selector, value, 1);
  if (!amdgpu_in_vgprs(selector, source)) {
    return source;
  }
  if (!ir_operand(value, 1)->is_divergent) {
    return AMDGPU_EMIT(selector, AMDGPU_V_READLANE_B32, source,
                       amdgpu_is_constant(lane)
                           ? amdgpu_constant(lane.constant % selector->wave_size)
                           : amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, lane));
  }
  struct amdgpu_source permuted =
      permute(selector, with_constant(selector, IR_SHIFT_LEFT, lane, 2), source);
  return selector->wave_size > permute_reach(selector)
             ? fetch_far_lanes(selector, permuted, source, lane)
             : permuted;
}

// Combines `total` with what DPP brings of `source`, in the lanes to which it brings anything.
static void scan_step(struct amdgpu_selector *selector, enum ir_opcode combiner,
                      struct amdgpu_source total, struct amdgpu_source source,
                      struct amdgpu_details dpp) {
  enum amdgpu_opcode opcode = ir_opcodes[combiner].properties & IR_FLOAT
                                  ? amdgpu_float_opcode(combiner)
                                  : amdgpu_integer_opcode(combiner);
  struct amdgpu_operation step = {
      .opcode = opcode, .destination = total, .sources = {source, total}, .details = dpp};
  step.details.format = AMDGPU_DPP;
  if (combiner == IR_MULTIPLY) { // it has no DPP encoding
    step.opcode = AMDGPU_V_MOV_B32;
    step.destination = variable_from(selector, amdgpu_constant(1));
    step.sources[1] = (struct amdgpu_source){0};
    AMDGPU_EMIT_TO(selector, total, opcode, total, amdgpu_emit(selector, &step));
  } else {
    amdgpu_emit(selector, &step);
  }
}

// Scans each row by doubling, and then hands the rows' totals on. Lanes read only lower ones, which
// are all active.
static struct amdgpu_source scan(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum { OWN_LANE = AMDGPU_DPP_QUAD_PERMUTE + 0xe4, ALL_ROWS = 0xf };
  enum ir_opcode combiner = value->attributes.index;
  struct amdgpu_source total = variable_from(selector, amdgpu_operand_of(selector, value, 0));
  for (unsigned distance = 1; distance < ROW_SIZE; distance *= 2) {
    scan_step(selector, combiner, total, total,
              (struct amdgpu_details){.dpp_control = AMDGPU_DPP_ROW_SHIFT_RIGHT + distance});
  }
  if (!amdgpu_is_rdna(selector->target)) {
    scan_step(
        selector, combiner, total, total,
        (struct amdgpu_details){.dpp_control = AMDGPU_DPP_ROW_BROADCAST_15, .skipped_rows = 0x5});
    scan_step(
        selector, combiner, total, total,
        (struct amdgpu_details){.dpp_control = AMDGPU_DPP_ROW_BROADCAST_31, .skipped_rows = 0x3});
    return total;
  }
  // RDNA's DPP never leaves a row.
  for (unsigned row = 1; row < selector->wave_size / ROW_SIZE; row++) {
    struct amdgpu_source below =
        AMDGPU_EMIT(selector, AMDGPU_V_READLANE_B32, total, amdgpu_constant(row * ROW_SIZE - 1));
    scan_step(
        selector, combiner, total, amdgpu_copy(selector, AMDGPU_VECTOR_FILE, below),
        (struct amdgpu_details){.dpp_control = OWN_LANE, .skipped_rows = ALL_ROWS ^ 1U << row});
  }
  return total;
}

void amdgpu_select_cross_lane(struct amdgpu_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_LANE_ID:
    amdgpu_define(selector, value, lane_id(selector));
    break;
  case IR_VOTE_ANY:
  case IR_VOTE_ALL:
    amdgpu_define(selector, value, vote(selector, value));
    break;
  case IR_BALLOT:
    select_ballot(selector, value);
    break;
  case IR_SHUFFLE:
    amdgpu_define(selector, value, shuffle(selector, value));
    break;
  case IR_READ_FIRST:
    amdgpu_define(
        selector, value,
        amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, amdgpu_operand_of(selector, value, 0)));
    break;
  case IR_SCAN_INCLUSIVE:
    amdgpu_define(selector, value, scan(selector, value));
    break;
  case IR_BLOCK_READ:
    amdgpu_define(selector, value, amdgpu_load(selector, block_address(selector, value), 4, false));
    break;
  case IR_BLOCK_WRITE:
    amdgpu_store(selector, block_address(selector, value), 4,
                 amdgpu_operand_of(selector, value, 1));
    break;
  default:
    select_exchange(selector, value);
    break;
  }
}
