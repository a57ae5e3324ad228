// The built-ins that random programs call, for the host, straight from their definitions.
#define OVERLOAD __attribute__((overloadable))
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef __int128 wide;

#define LEAST(T) ((T)-1 < 0 ? -((wide)1 << (8 * sizeof(T) - 1)) : 0)
#define MOST(T) (LEAST(T) + ((wide)1 << 8 * sizeof(T)) - 1)
#define CLAMP(T, x) ((x) < LEAST(T) ? (T)LEAST(T) : (x) > MOST(T) ? (T)MOST(T) : (T)(x))

#define SIZES(F, ...)                                                                              \
  F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define LANES(N, R, element)                                                                       \
  {                                                                                                \
    R##N result;                                                                                   \
    for (int i = 0; i < N; i++) {                                                                  \
      result[i] = element;                                                                         \
    }                                                                                              \
    return result;                                                                                 \
  }
#define VECTOR1(N, R, T, name) OVERLOAD R##N name(T##N a) LANES(N, R, name(a[i]))
#define VECTOR2(N, T, name) OVERLOAD T##N name(T##N a, T##N b) LANES(N, T, name(a[i], b[i]))
#define VECTOR3(N, T, name)                                                                        \
  OVERLOAD T##N name(T##N a, T##N b, T##N c) LANES(N, T, name(a[i], b[i], c[i]))
#define DEFINE1(R, T, name, value) OVERLOAD R name(T a) { return value; } SIZES(VECTOR1, R, T, name)
#define DEFINE2(T, name, value) OVERLOAD T name(T a, T b) { return value; } SIZES(VECTOR2, T, name)
#define DEFINE3(T, name, value)                                                                    \
  OVERLOAD T name(T a, T b, T c) { return value; } SIZES(VECTOR3, T, name)

#define VECTOR_CONVERSION(N, R, T, mode)                                                           \
  OVERLOAD R##N convert_##R##N##mode(T##N a) LANES(N, R, convert_##R##mode(a[i]))
#define CONVERSION(R, T, mode, value)                                                              \
  OVERLOAD R convert_##R##mode(T a) { return value; } SIZES(VECTOR_CONVERSION, R, T, mode)
#define TO_INTEGER(R, T)                                                                           \
  CONVERSION(R, T, , a)                                                                            \
  CONVERSION(R, T, _sat, a != a ? 0 : CLAMP(R, widen_##T(a)))
#define CONVERSIONS(T)                                                                             \
  TO_INTEGER(char, T) TO_INTEGER(uchar, T) TO_INTEGER(short, T) TO_INTEGER(ushort, T)              \
  TO_INTEGER(int, T) TO_INTEGER(uint, T) TO_INTEGER(long, T) TO_INTEGER(ulong, T)                  \
  CONVERSION(half, T, , (double)a) CONVERSION(float, T, , a) CONVERSION(double, T, , a)

#define DIFFERENCE(N, U, T) OVERLOAD U##N abs_diff(T##N a, T##N b) LANES(N, U, abs_diff(a[i], b[i]))
#define BITS(T) (8 * sizeof(T))
#define INTEGER(T, U)                                                                              \
  static wide widen_##T(T a) { return a; }                                                         \
  CONVERSIONS(T)                                                                                   \
  DEFINE1(U, T, abs, a < 0 ? -(wide)a : a)                                                         \
  DEFINE1(T, T, clz, a ? __builtin_clzl((U)a) - (64 - BITS(T)) : BITS(T))                          \
  DEFINE1(T, T, popcount, __builtin_popcountl((U)a))                                               \
  DEFINE2(T, min, a < b ? a : b)                                                                   \
  DEFINE2(T, max, a > b ? a : b)                                                                   \
  DEFINE2(T, hadd, ((wide)a + b) >> 1)                                                             \
  DEFINE2(T, rhadd, ((wide)a + b + 1) >> 1)                                                        \
  OVERLOAD U abs_diff(T a, T b) { return a > b ? (wide)a - b : (wide)b - a; }                      \
  SIZES(DIFFERENCE, U, T)                                                                          \
  DEFINE3(T, clamp, min(max(a, b), c))                                                             \
  DEFINE3(T, mad_sat, (T)-1 > 0 && (unsigned __int128)a * b >> 64 ? (T)-1                          \
                                                                  : CLAMP(T, (wide)a * b + c))     \
  DEFINE2(T, add_sat, CLAMP(T, (wide)a + b))                                                       \
  DEFINE2(T, sub_sat, CLAMP(T, (wide)a - b))                                                       \
  DEFINE2(T, mul_hi, (unsigned __int128)a * b >> BITS(T))                                          \
  DEFINE2(T, rotate, (ulong)(U)a << (U)b % BITS(T) | (ulong)(U)a >> -(ulong)b % BITS(T))           \
  DEFINE3(T, bitselect, (a & ~c) | (b & c))

// Half is computed in double, where rounding twice changes none of these results.
#define FLOAT(T, suffix)                                                                           \
  static wide widen_##T(double a) { return __builtin_fmax(__builtin_fmin(a, 0x1p99), -0x1p99); }   \
  CONVERSIONS(T)                                                                                   \
  DEFINE1(T, T, fabs, __builtin_fabs##suffix(a))                                                   \
  DEFINE1(T, T, floor, __builtin_floor##suffix(a))                                                 \
  DEFINE1(T, T, ceil, __builtin_ceil##suffix(a))                                                   \
  DEFINE1(T, T, trunc, __builtin_trunc##suffix(a))                                                 \
  DEFINE1(T, T, rint, __builtin_rint##suffix(a))                                                   \
  DEFINE1(T, T, sqrt, __builtin_sqrt##suffix(a))                                                   \
  DEFINE2(T, fmin, __builtin_fmin##suffix(a, b))                                                   \
  DEFINE2(T, fmax, __builtin_fmax##suffix(a, b))                                                   \
  DEFINE3(T, clamp, fmin(fmax(a, b), c))                                                           \
  DEFINE3(T, fma, __builtin_fma##suffix(a, b, c))

INTEGER(char, uchar) INTEGER(uchar, uchar) INTEGER(short, ushort) INTEGER(ushort, ushort)
INTEGER(int, uint) INTEGER(uint, uint) INTEGER(long, ulong) INTEGER(ulong, ulong)
FLOAT(half, ) FLOAT(float, f) FLOAT(double, )

OVERLOAD int mul24(int a, int b) { return a * b; }
OVERLOAD uint mad24(uint a, uint b, uint c) { return a * b + c; }
OVERLOAD ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }
OVERLOAD uchar4 shuffle2(uchar4 a, uchar4 b, uchar4 mask)
    LANES(4, uchar, (mask[i] & 4 ? b : a)[mask[i] & 3])

#define LOAD(N, T, space)                                                                          \
  OVERLOAD T##N vload##N(size_t index, const space T *p) LANES(N, T, p[index * N + i])
#define STORE(N, T, space)                                                                         \
  OVERLOAD void vstore##N(T##N value, size_t index, space T *p) {                                  \
    for (int i = 0; i < N; i++) {                                                                  \
      p[index * N + i] = value[i];                                                                 \
    }                                                                                              \
  }
#define MOVE(T, space) SIZES(LOAD, T, space) SIZES(STORE, T, space)
#define MOVES(space)                                                                               \
  MOVE(char, space) MOVE(uchar, space) MOVE(short, space) MOVE(ushort, space)                      \
  MOVE(int, space) MOVE(uint, space) MOVE(long, space) MOVE(ulong, space)                          \
  OVERLOAD float vload_half(size_t index, const space half *p) { return p[index]; }                \
  OVERLOAD void vstore_half(float value, size_t index, space half *p) { p[index] = value; }
MOVES(global) MOVES(local) MOVES(private) MOVES(generic) SIZES(LOAD, uint, constant)

// Work-items take turns, so nothing interrupts these.
#define ATOMIC(T, space, name, value, ...)                                                         \
  OVERLOAD T name(volatile space T *p, ##__VA_ARGS__) {                                            \
    T a = *p;                                                                                      \
    *p = value;                                                                                    \
    return a;                                                                                      \
  }
#define ATOMICS(T, space, stem)                                                                    \
  ATOMIC(T, space, stem##add, (ulong)a + b, T b) ATOMIC(T, space, stem##sub, (ulong)a - b, T b)    \
  ATOMIC(T, space, stem##inc, a + 1UL) ATOMIC(T, space, stem##dec, a - 1UL)                        \
  ATOMIC(T, space, stem##xor, a ^ b, T b) ATOMIC(T, space, stem##or, a | b, T b)                   \
  ATOMIC(T, space, stem##and, a & b, T b) ATOMIC(T, space, stem##xchg, b, T b)                     \
  ATOMIC(T, space, stem##min, min(a, b), T b) ATOMIC(T, space, stem##max, max(a, b), T b)          \
  ATOMIC(T, space, stem##cmpxchg, a == expected ? b : a, T expected, T b)
#define SHARED_ATOMICS(T, stem) ATOMICS(T, global, stem) ATOMICS(T, local, stem)
SHARED_ATOMICS(int, atomic_) SHARED_ATOMICS(uint, atomic_)
SHARED_ATOMICS(long, atom_) SHARED_ATOMICS(ulong, atom_)

#define EXPLICIT(T, name)                                                                          \
  OVERLOAD T atomic_fetch_##name##_explicit(volatile atomic_##T *p, T b, memory_order order,       \
                                            memory_scope scope) {                                  \
    return atomic_##name((volatile global T *)p, b);                                               \
  }
#define EXPLICITS(T)                                                                               \
  EXPLICIT(T, add) EXPLICIT(T, sub) EXPLICIT(T, xor) EXPLICIT(T, or) EXPLICIT(T, min) EXPLICIT(T, max)
EXPLICITS(int) EXPLICITS(uint)

uint host_group(void);
uint host_local_id(void);
uint host_group_size(void);
uint host_local_size(uint axis);
uint host_group_count(uint axis);
uint host_offset(uint axis);
void host_yield(void);

#define COORDINATE(linear, size)                                                                   \
  linear / (axis > 0 ? size(0) : 1) / (axis > 1 ? size(1) : 1) % size(axis)
#define QUERY(name, value)                                                                         \
  OVERLOAD size_t get_##name(uint axis) { return value; }                                          \
  uint __gen_ocl_get_##name##0(void) { return get_##name(0); }                                     \
  uint __gen_ocl_get_##name##1(void) { return get_##name(1); }                                     \
  uint __gen_ocl_get_##name##2(void) { return get_##name(2); }
QUERY(local_size, host_local_size(axis))
QUERY(num_groups, host_group_count(axis))
QUERY(global_offset, host_offset(axis))
QUERY(global_size, host_local_size(axis) * host_group_count(axis))
QUERY(local_id, COORDINATE(host_local_id(), host_local_size))
QUERY(group_id, COORDINATE(host_group(), host_group_count))
QUERY(global_id, host_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis))

OVERLOAD void barrier(cl_mem_fence_flags flags) { host_yield(); }
OVERLOAD void mem_fence(cl_mem_fence_flags flags) {}

static global wide contributions[128];

#define COMBINE(T, name, start, end, identity, step, ...)                                          \
  OVERLOAD T name(T value, ##__VA_ARGS__) {                                                        \
    uint own = host_local_id();                                                                    \
    contributions[own] = value;                                                                    \
    host_yield();                                                                                  \
    T a = identity;                                                                                \
    for (uint id = start; id < min(end, host_group_size()); id++) {                                \
      T b = contributions[id];                                                                     \
      a = step;                                                                                    \
    }                                                                                              \
    host_yield();                                                                                  \
    return a;                                                                                      \
  }
#define COMBINATIONS(T, name, start, end)                                                          \
  COMBINE(T, name##_add, start, end, 0, a + b)                                                     \
  COMBINE(T, name##_min, start, end, MOST(T), min(a, b))                                           \
  COMBINE(T, name##_max, start, end, LEAST(T), max(a, b))
#define SCOPE(T, scope, start, size)                                                               \
  COMBINATIONS(T, scope##_reduce, start, start + size)                                             \
  COMBINATIONS(T, scope##_scan_inclusive, start, own + 1)                                          \
  COMBINATIONS(T, scope##_scan_exclusive, start, own)

// A sub-group has 8 work-items here.
#define FIRST (own & ~7u)
#define FETCH(T, name, lane) COMBINE(T, name, FIRST + lane, FIRST + lane + 1, 0, b, uint operand)
#define GROUP_FUNCTIONS(T)                                                                         \
  SCOPE(T, work_group, 0, host_group_size()) SCOPE(T, sub_group, FIRST, 8)                         \
  FETCH(T, sub_group_broadcast, operand) FETCH(T, intel_sub_group_shuffle, operand)                \
  FETCH(T, intel_sub_group_shuffle_xor, (own % 8 ^ operand))
GROUP_FUNCTIONS(int) GROUP_FUNCTIONS(uint) GROUP_FUNCTIONS(long) GROUP_FUNCTIONS(ulong)

OVERLOAD uint get_sub_group_local_id(void) { return host_local_id() % 8; }
OVERLOAD int sub_group_any(int condition) { return sub_group_reduce_max(condition != 0); }
OVERLOAD int sub_group_all(int condition) { return sub_group_reduce_min(condition != 0); }
OVERLOAD uint4 sub_group_ballot(int condition) {
  return (uint4)(sub_group_reduce_add((condition != 0) << get_sub_group_local_id()), 0, 0, 0);
}

static global uint thread_width;
static global int sources[3][128];

void __gen_ocl_force_simd8(void) { thread_width = 8; }
void __gen_ocl_force_simd16(void) { thread_width = 16; }

int host_gather(ushort index, int first, int second, int third) {
  uint id = host_local_id();
  sources[0][id] = first;
  sources[1][id] = second;
  sources[2][id] = third;
  host_yield();
  uint source = index / thread_width;
  int result = source < 3 ? sources[source][id - id % thread_width + index % thread_width] : 0;
  host_yield();
  return result;
}

uint host_lane(void) { return host_local_id() % thread_width; }

COMBINE(int, host_any, own - host_lane(), own - host_lane() + thread_width, 0, a || b)
int __gen_ocl_any(int condition) { return host_any(condition); }
int __gen_ocl_all(int condition) { return !host_any(!condition); }
