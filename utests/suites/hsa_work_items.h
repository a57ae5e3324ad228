// Included before a source that clang links with libclc. libclc reads the global offset and the
// number of dimensions where Mesa's Clover put them, which is not where an HSA runtime does.

__attribute__((overloadable)) size_t get_global_offset(uint dimension) {
  __constant ulong *offsets = (__constant ulong *)__builtin_amdgcn_implicitarg_ptr() + 5;
  return dimension < 3 ? offsets[dimension] : 0;
}

__attribute__((overloadable)) size_t get_global_id(uint dimension) {
  return get_group_id(dimension) * get_local_size(dimension) + get_local_id(dimension) +
         get_global_offset(dimension);
}

__attribute__((overloadable)) uint get_work_dim(void) {
  return ((__constant ushort *)__builtin_amdgcn_implicitarg_ptr())[32];
}
