// cl_khr_subgroup_ballot's arithmetic on masks. No sub-group is wider than 64.
#include "stdlib/library.clh"

static ulong own_bit(void) {
  return 1UL << get_sub_group_local_id();
}

// The bits that stand for work-items. A short sub-group has as many as a full one.
static ulong present(uint4 mask) {
  return as_ulong(mask.xy) & ULONG_MAX >> (64 - get_max_sub_group_size());
}

static uint4 spread(ulong bits) {
  return (uint4)(as_uint2(bits), 0, 0);
}

uint4 EXPORT(get_sub_group_eq_mask)(void) {
  return spread(own_bit());
}

uint4 EXPORT(get_sub_group_ge_mask)(void) {
  return spread(present(spread(-own_bit())));
}

uint4 EXPORT(get_sub_group_gt_mask)(void) {
  return spread(present(spread(-2 * own_bit())));
}

uint4 EXPORT(get_sub_group_le_mask)(void) {
  return spread(2 * own_bit() - 1);
}

uint4 EXPORT(get_sub_group_lt_mask)(void) {
  return spread(own_bit() - 1);
}

int EXPORT(sub_group_ballot_bit_extract)(uint4 mask, uint index) {
  return as_ulong(index < 64 ? mask.xy : mask.zw) >> index & 1;
}

int EXPORT(sub_group_inverse_ballot)(uint4 mask) {
  return as_ulong(mask.xy) >> get_sub_group_local_id() & 1;
}

uint EXPORT(sub_group_ballot_bit_count)(uint4 mask) {
  return popcount(present(mask));
}

uint EXPORT(sub_group_ballot_inclusive_scan)(uint4 mask) {
  return popcount(as_ulong(mask.xy) & (2 * own_bit() - 1));
}

uint EXPORT(sub_group_ballot_exclusive_scan)(uint4 mask) {
  return popcount(as_ulong(mask.xy) & (own_bit() - 1));
}

uint EXPORT(sub_group_ballot_find_lsb)(uint4 mask) {
  return __builtin_ctzg(as_ulong(mask.xy), 64);
}

uint EXPORT(sub_group_ballot_find_msb)(uint4 mask) {
  return 63 - clz(present(mask));
}
