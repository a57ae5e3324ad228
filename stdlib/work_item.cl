// The work-item functions. Every size and id fits 32 bits, so they are computed there and then
// extended, which lets address arithmetic stay narrow.
#include "stdlib/intrinsics.clh"
#include "stdlib/library.clh"

// Selects and does not branch, so that a constant dimension folds as the call is translated.
static uint choose(uint dimension, uint x, uint y, uint z, uint beyond) {
  uint4 choices = (uint4)(x, y, z, beyond);
  return choices[min(dimension, 3U)];
}

#define BY_DIMENSION(name, beyond)                                                                 \
  size_t EXPORT(name)(uint dimension) {                                                            \
    return choose(dimension, __gen_ocl_##name##0(), __gen_ocl_##name##1(), __gen_ocl_##name##2(),  \
                  beyond);                                                                         \
  }

BY_DIMENSION(get_group_id, 0)
BY_DIMENSION(get_local_id, 0)
BY_DIMENSION(get_global_offset, 0)
BY_DIMENSION(get_num_groups, 1)
BY_DIMENSION(get_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, 1)
BY_DIMENSION(get_global_size, 1)

// These promise that the result does not wrap.
__attribute__((const)) uint __gen_ocl_exact_sum(uint, uint), __gen_ocl_exact_product(uint, uint);

// The last group may be smaller than those before it, hence the enqueued size. The local id comes
// last, as all else is the same in every lane.
#define GROUP_START(D)                                                                             \
  __gen_ocl_exact_product(__gen_ocl_get_group_id##D(), __gen_ocl_get_enqueued_local_size##D())
#define PLUS_LOCAL_ID(D, start) __gen_ocl_exact_sum(start, __gen_ocl_get_local_id##D())
#define POSITION(D) PLUS_LOCAL_ID(D, GROUP_START(D))
#define GLOBAL_ID(D)                                                                               \
  PLUS_LOCAL_ID(D, __gen_ocl_exact_sum(GROUP_START(D), __gen_ocl_get_global_offset##D()))

size_t EXPORT(get_global_id)(uint dimension) {
  return choose(dimension, GLOBAL_ID(0), GLOBAL_ID(1), GLOBAL_ID(2), 0);
}

// The product of three sizes may pass 32 bits.
size_t EXPORT(get_global_linear_id)(void) {
  size_t row = (size_t)POSITION(2) * __gen_ocl_get_global_size1() + POSITION(1);
  return row * __gen_ocl_get_global_size0() + POSITION(0);
}

size_t EXPORT(get_local_linear_id)(void) {
  uint row = __gen_ocl_get_local_id2() * __gen_ocl_get_local_size1() + __gen_ocl_get_local_id1();
  return row * __gen_ocl_get_local_size0() + __gen_ocl_get_local_id0();
}

// For the asynchronous copies.
size_t EXPORT(get_local_linear_size)(void) {
  return __gen_ocl_get_local_size0() * __gen_ocl_get_local_size1() * __gen_ocl_get_local_size2();
}

// Work-items fill the sub-groups in the order of their linear ids. A width is a power of two.
static uint sub_groups_for(uint size) {
  return (size + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

uint EXPORT(get_sub_group_id)(void) {
  return (uint)EXPORT(get_local_linear_id)() / get_max_sub_group_size();
}

uint EXPORT(get_num_sub_groups)(void) {
  return sub_groups_for(EXPORT(get_local_linear_size)());
}

uint EXPORT(get_enqueued_num_sub_groups)(void) {
  return sub_groups_for(__gen_ocl_get_enqueued_local_size0() *
                        __gen_ocl_get_enqueued_local_size1() *
                        __gen_ocl_get_enqueued_local_size2());
}

uint EXPORT(get_sub_group_size)(void) {
  uint before = EXPORT(get_sub_group_id)() * get_max_sub_group_size();
  return min((uint)EXPORT(get_local_linear_size)() - before, get_max_sub_group_size());
}
