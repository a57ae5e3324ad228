// The built-ins that random programs call, for the host, straight from their definitions.
#define OVERLOAD __attribute__((overloadable))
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
  CONVERSION(R, T, _sat, a != a ? 0 : CLAMP(R, (wide)(a > 0x1p99 ? (wide)1 << 99                   \
                                                      : a < -0x1p99 ? -((wide)1 << 99) : (wide)a)))
#define CONVERSIONS(T)                                                                             \
  TO_INTEGER(char, T) TO_INTEGER(uchar, T) TO_INTEGER(short, T) TO_INTEGER(ushort, T)              \
  TO_INTEGER(int, T) TO_INTEGER(uint, T) TO_INTEGER(long, T) TO_INTEGER(ulong, T)                  \
  CONVERSION(float, T, , a) CONVERSION(double, T, , a)

#define BITS(T) (8 * sizeof(T))
#define INTEGER(T, U)                                                                              \
  CONVERSIONS(T)                                                                                   \
  DEFINE1(U, T, abs, a < 0 ? -(wide)a : a)                                                         \
  DEFINE1(T, T, clz, a ? __builtin_clzl((U)a) - (64 - BITS(T)) : BITS(T))                          \
  DEFINE1(T, T, popcount, __builtin_popcountl((U)a))                                               \
  DEFINE2(T, min, a < b ? a : b)                                                                   \
  DEFINE2(T, max, a > b ? a : b)                                                                   \
  DEFINE2(T, hadd, ((wide)a + b) >> 1)                                                             \
  DEFINE2(T, add_sat, CLAMP(T, (wide)a + b))                                                       \
  DEFINE2(T, sub_sat, CLAMP(T, (wide)a - b))                                                       \
  DEFINE2(T, mul_hi, (unsigned __int128)a * b >> BITS(T))                                          \
  DEFINE2(T, rotate, (ulong)(U)a << (U)b % BITS(T) | (ulong)(U)a >> -(ulong)b % BITS(T))           \
  DEFINE3(T, bitselect, (a & ~c) | (b & c))

#define FLOAT(T, suffix)                                                                           \
  CONVERSIONS(T)                                                                                   \
  DEFINE1(T, T, fabs, __builtin_fabs##suffix(a))                                                   \
  DEFINE1(T, T, floor, __builtin_floor##suffix(a))                                                 \
  DEFINE1(T, T, ceil, __builtin_ceil##suffix(a))                                                   \
  DEFINE1(T, T, trunc, __builtin_trunc##suffix(a))                                                 \
  DEFINE1(T, T, rint, __builtin_rint##suffix(a))                                                   \
  DEFINE1(T, T, sqrt, __builtin_sqrt##suffix(a))                                                   \
  DEFINE2(T, fmin, __builtin_fmin##suffix(a, b))                                                   \
  DEFINE2(T, fmax, __builtin_fmax##suffix(a, b))                                                   \
  DEFINE3(T, fma, __builtin_fma##suffix(a, b, c))

INTEGER(char, uchar) INTEGER(uchar, uchar) INTEGER(short, ushort) INTEGER(ushort, ushort)
INTEGER(int, uint) INTEGER(uint, uint) INTEGER(long, ulong) INTEGER(ulong, ulong)
FLOAT(float, f) FLOAT(double, )

#define LOAD(N, T, space)                                                                          \
  OVERLOAD T##N vload##N(size_t index, const space T *p) LANES(N, T, p[index * N + i])
#define STORE(N, space)                                                                            \
  OVERLOAD void vstore##N(uchar##N value, size_t index, space uchar *p) {                          \
    for (int i = 0; i < N; i++) {                                                                  \
      p[index * N + i] = value[i];                                                                 \
    }                                                                                              \
  }
#define MOVES(space) SIZES(LOAD, uchar, space) SIZES(LOAD, ulong, space) SIZES(STORE, space)
MOVES(global) MOVES(generic) SIZES(LOAD, uint, constant)

// Work-items take turns, so nothing interrupts these.
#define ATOMIC(space, name, value, ...)                                                            \
  OVERLOAD uint atomic_##name(volatile space uint *p, ##__VA_ARGS__, uint b) {                     \
    uint a = *p;                                                                                   \
    *p = value;                                                                                    \
    return a;                                                                                      \
  }
#define ATOMICS(space)                                                                             \
  ATOMIC(space, add, a + b) ATOMIC(space, sub, a - b) ATOMIC(space, xor, a ^ b)                    \
  ATOMIC(space, or, a | b) ATOMIC(space, and, a & b) ATOMIC(space, min, a < b ? a : b)             \
  ATOMIC(space, max, a > b ? a : b) ATOMIC(space, xchg, b)                                         \
  ATOMIC(space, cmpxchg, a == expected ? b : a, uint expected)
ATOMICS(global) ATOMICS(local)

uint host_group(void);
uint host_local_id(void);
uint host_group_size(void);
void host_yield(void);

OVERLOAD size_t get_group_id(uint dimension) { return host_group(); }
OVERLOAD size_t get_local_id(uint dimension) { return host_local_id(); }
OVERLOAD size_t get_global_id(uint dimension) {
  return host_group() * host_group_size() + host_local_id();
}
OVERLOAD void barrier(cl_mem_fence_flags flags) { host_yield(); }

static global wide contributions[128];

#define COMBINE(T, name, end, identity, step)                                                      \
  OVERLOAD T name(T value) {                                                                       \
    contributions[host_local_id()] = value;                                                        \
    host_yield();                                                                                  \
    T a = identity;                                                                                \
    for (uint id = 0; id < end; id++) {                                                            \
      T b = contributions[id];                                                                     \
      a = step;                                                                                    \
    }                                                                                              \
    host_yield();                                                                                  \
    return a;                                                                                      \
  }
#define COMBINATIONS(T, scope, end)                                                                \
  COMBINE(T, work_group_##scope##_add, end, 0, a + b)                                              \
  COMBINE(T, work_group_##scope##_min, end, MOST(T), min(a, b))                                    \
  COMBINE(T, work_group_##scope##_max, end, LEAST(T), max(a, b))
#define GROUP_FUNCTIONS(T)                                                                         \
  COMBINATIONS(T, reduce, host_group_size())                                                       \
  COMBINATIONS(T, scan_inclusive, host_local_id() + 1)                                             \
  COMBINATIONS(T, scan_exclusive, host_local_id())
GROUP_FUNCTIONS(int) GROUP_FUNCTIONS(uint) GROUP_FUNCTIONS(long) GROUP_FUNCTIONS(ulong)

static global uint thread_width;
static global int sources[2][128];

void __gen_ocl_force_simd8(void) { thread_width = 8; }
void __gen_ocl_force_simd16(void) { thread_width = 16; }

int __gen_ocl_rgather(ushort index, int first, int second) {
  uint id = host_local_id();
  sources[0][id] = first;
  sources[1][id] = second;
  host_yield();
  uint source = index / thread_width;
  int result = source < 2 ? sources[source][id - id % thread_width + index % thread_width] : 0;
  host_yield();
  return result;
}

int __gen_ocl_region(int offset, int vertical, int width, int horizontal, int first, int second) {
  uint lane = host_local_id() % thread_width;
  return __gen_ocl_rgather(offset + lane / width * vertical + lane % width * horizontal, first,
                           second);
}

int __gen_ocl_any(int condition) {
  int result = 0;
  for (uint lane = 0; lane < thread_width; lane++) {
    result |= __gen_ocl_rgather(lane, condition != 0, 0);
  }
  return result;
}

int __gen_ocl_all(int condition) { return !__gen_ocl_any(!condition); }
