// A kernel's first argument gets, for each work-item, the line of its last failed check, or 0.
#define BEGIN                                                                                      \
  global int *failure =                                                                            \
      failures + get_global_id(0) +                                                                \
      get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));             \
  *failure = 0
#define CHECK(condition) (*failure = (condition) ? *failure : __LINE__)
