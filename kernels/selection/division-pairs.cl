/*!
[config]
name: division-pairs
dimensions: 1

[test]
name: all pairs of edge values
kernel_name: edges
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer uint[64] repeat 0
arg_in: 1 ulong 0

[test]
name: seeded pairs
kernel_name: seeded
global_size: 1000 0 0
local_size: 100 0 0
arg_out: 0 buffer uint[1000] repeat 0
arg_in: 1 ulong 0
!*/

// Each work-item counts the quotients and remainders that fail their definition. `zero` keeps the
// compiler from proving anything of them.
#ifndef THOUSANDS
#define THOUSANDS 4
#endif

#define DEFINE_CHECK(U, S)                                                                         \
  static uint is_wrong_##U(U dividend, U divisor, U quotient, U remainder) {                       \
    return remainder >= divisor || remainder > dividend || mul_hi(quotient, divisor) != 0 ||       \
           (U)((ulong)quotient * divisor) != (U)(dividend - remainder);                            \
  }                                                                                                \
  static uint check_##U(U a, U b, U zero) {                                                        \
    b += b == 0;                                                                                   \
    uint wrong = is_wrong_##U(a, b, (a / b) ^ zero, (a % b) ^ zero);                               \
    S x = a, y = b == (U)-1 && a == (U)((U)1 << (8 * sizeof a - 1)) ? 1 : b;                       \
    U quotient = (x / y) ^ zero, remainder = (x % y) ^ zero;                                       \
    return wrong + is_wrong_##U(abs(x), abs(y), (x ^ y) < 0 ? -quotient : quotient,                \
                                x < 0 ? -remainder : remainder);                                   \
  }

DEFINE_CHECK(uchar, char)
DEFINE_CHECK(ushort, short)
DEFINE_CHECK(uint, int)
DEFINE_CHECK(ulong, long)

// Around each of these powers of two: one less, itself, one more, and its negation.
constant uchar exponents[16] = {0, 1, 2, 7, 8, 15, 16, 20, 23, 24, 30, 31, 32, 33, 53, 63};

static ulong edge(uint index) {
  ulong power = 1UL << exponents[index / 4];
  return index % 4 == 3 ? -power : power + index % 4 - 1;
}

static uint check_all(ulong a, ulong b, ulong zero) {
  return check_uchar(a, b, zero) + check_ushort(a, b, zero) + check_uint(a, b, zero) +
         check_ulong(a, b, zero);
}

kernel void edges(global uint *failures, ulong zero) {
  uint id = get_global_id(0), wrong = 0;
  for (uint step = 0; step < 64; step++) {
    wrong += check_all(edge(id), edge((id + step) % 64), zero);
  }
  // The same with uniform operands, which AMDGPU divides on its scalar unit.
  for (uint pair = 0; pair < 64 * 64; pair++) {
    wrong += check_uint(edge(pair / 64), edge(pair % 64), zero) +
             check_ulong(edge(pair / 64), edge(pair % 64), zero);
  }
  failures[id] = wrong;
}

static ulong next(ulong *state) {
  *state ^= *state << 13;
  *state ^= *state >> 7;
  return *state ^= *state << 17;
}

// Operands of every length and either sign.
kernel void seeded(global uint *failures, ulong zero) {
  ulong state = (get_global_id(0) + 1) * 0x9e3779b97f4a7c15;
  uint wrong = 0;
  for (uint round = 0; round < THOUSANDS; round++) {
    long a = next(&state), b = next(&state);
    uint shifts = next(&state);
    wrong += check_uint((int)a >> (shifts & 31), (int)b >> (shifts >> 8 & 31), zero) +
             check_ulong(a >> (shifts >> 16 & 63), b >> (shifts >> 24 & 63), zero);
  }
  failures[get_global_id(0)] = wrong;
}
