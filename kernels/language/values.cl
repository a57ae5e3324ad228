/*!
[config]

[test]
name: switches
kernel_name: switches
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: reinterpretation
kernel_name: reinterpretation
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: odd widths
kernel_name: odd_widths
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: block copies
kernel_name: block_copies
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: compiler builtins
kernel_name: compiler_builtins
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: wide integers
kernel_name: wide_integers
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: long long
kernel_name: long_long
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] repeat 0

[test]
name: a struct as an argument
kernel_name: by_value
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] repeat 0
arg_in: 1 int4 0x04030201 7 0 1
!*/

// What the front end takes apart: aggregates, switches, odd widths and block copies.
#include "check.h"

#define ID ((int)get_global_id(0))

int classify(long x) {
  int result = 0;
  switch (x) {
  case LONG_MIN:
    return 1;
  case -1:
    result += 10;
  case 0:
  case 1:
    return result + 2;
  case 3 ... 6:
    break;
  default:
    return 4;
  case 8:
    return 5;
  }
  return 3;
}

kernel void switches(global int *failures) {
  BEGIN;
  int expected[] = {4, 12, 2, 2, 4, 3, 3, 3, 3, 4, 5, 4, 4, 4, 4, 1};
  CHECK(classify(ID == 15 ? LONG_MIN : ID - 2) == expected[ID]);
}

kernel void reinterpretation(global int *failures) {
  BEGIN;
  uchar8 bytes = (uchar8)(1, 2, 3, 4, 5, 6, 7, 0x80) + (uchar)ID;
  ulong whole = 0x8007060504030201 + ID * 0x0101010101010101;
  CHECK(as_ulong(bytes) == whole && all(as_uchar8(whole) == bytes));
  CHECK(as_ushort4(bytes).z == (ushort)(whole >> 32) &&
        as_uint2(as_ushort4(whole)).y == whole >> 32);
  CHECK(all(as_uchar3(as_uint(bytes.lo)) == bytes.s012));
  CHECK(all(shuffle2(bytes.lo, bytes.hi, (uchar2)(ID, 7 - ID)) ==
            (uchar2)(bytes[ID % 8], bytes[7 - ID % 8])));
}

kernel void odd_widths(global int *failures) {
  BEGIN;
  _BitInt(5) small = ID + 8;
  unsigned _BitInt(37) large = -ID;
  int wrapped = ID < 8 ? ID + 8 : ID - 24;
  CHECK(small == wrapped && (float)small == wrapped);
  CHECK(small / (_BitInt(5))3 == wrapped / 3 && small >> 1 == wrapped >> 1);
  CHECK((small < (_BitInt(5))0) == (ID >= 8));
  CHECK(large * large == ID * ID && large >> 30 == (ID ? 127 : 0));
}

typedef struct {
  char bytes[1001];
} odd_block;

typedef struct {
  int words[700];
} large_block;

kernel void block_copies(global int *failures) {
  BEGIN;
  odd_block odd = {{[1000] = 9}};
  large_block large = {{0}};
  odd.bytes[ID] = large.words[699 - ID] = 3;
  odd_block odd_copy = odd;
  large_block large_copy = large;
  CHECK(odd_copy.bytes[ID] == 3 && odd_copy.bytes[ID + 1] == 0 && odd_copy.bytes[1000] == 9);
  CHECK(large_copy.words[699 - ID] == 3 && large_copy.words[ID] == 0);
  char text[] = "abcdefghijklmnopqrstuvwxyz";
  __builtin_memmove(text + 2, text + ID % 5, ID);
  CHECK(ID == 0 || (text[2] == 'a' + ID % 5 && text[1 + ID] == 'a' + ID % 5 + ID - 1));
  __builtin_memset(text, ID, ID);
  CHECK(ID == 0 || text[ID - 1] == ID);
  CHECK(text[25] == 'z');
}

kernel void compiler_builtins(global int *failures) {
  BEGIN;
  int result, hidden = ID;
  CHECK(__builtin_add_overflow(INT_MAX - 7, ID, &result) == (ID > 7));
  CHECK(__builtin_mul_overflow(-(1 << 28), ID, &result) == (ID > 8));
  CHECK(__builtin_rotateleft32(0x80000001, ID) == rotate(0x80000001U, (uint)ID));
  CHECK(__builtin_bswap32(ID) == ID << 24 && __builtin_bitreverse8(ID & 1) == (ID & 1) << 7);
  CHECK(__builtin_isnan(ID / 0.0f) == (ID == 0) && __builtin_isinf(-ID / 0.0f) == (ID != 0));
  CHECK(__builtin_fmodf(ID, 3) == ID % 3 && __builtin_exp2f(ID) == 1 << ID);
  __asm__ volatile("" : "+v"(hidden) : : "memory");
  CHECK(__builtin_expect(hidden, 0) == ID);
  if (ID % 2) {
    __builtin_trap();
  }
  CHECK(ID % 2 == 0);
}

kernel void wide_integers(global int *failures) {
  BEGIN;
  ulong large = ULONG_MAX - ID;
  CHECK(mad_sat(large, 1UL, 7UL) == (ID < 7 ? ULONG_MAX : large + 7));
  CHECK(mad_sat(LONG_MIN / 8, (long)ID, 5L) == (ID > 8 ? LONG_MIN : LONG_MIN / 8 * ID + 5));
  CHECK(hadd(large, large) == large && rhadd(LONG_MAX, LONG_MAX - ID) == LONG_MAX - ID / 2);
  CHECK(abs_diff(LONG_MIN + ID, LONG_MAX) == large);
}

constant unsigned long long wide_table[] = {3ULL << 70 | 5, 7};

kernel void long_long(global int *failures) {
  BEGIN;
  ulong large = ULONG_MAX - ID;
  unsigned long long square = 1ULL * large * large;
  CHECK((ulong)square == large * large && square >> 64 == mul_hi(large, large));
  CHECK((square + 5) / large == large && (square + 5) % large == 5);
  CHECK(square - large == square / large * (large - 1) && square > large);
  CHECK((0xfULL << 8 * ID >> 8 * ID) == 0xf && (-16LL << 7 * ID >> (7 * ID + 2)) == -4);
  CHECK(-(1LL << 100) / (ID - 20) == (1LL << 100) / (20 - ID) &&
        -37LL % (ID + 1) == -37 % (ID + 1));
  CHECK((ID - 8LL < 0) == (ID < 8) && (ID ^ 0xff00000000ULL) == (ID ^ 0xff00000000));
  CHECK((float)(square >> 1) == 0x1p127f);
  CHECK((float)(-(1LL << 90) - (1LL << 66) - ID) == (ID ? -0x1.000002p90f : -0x1p90f));
  CHECK((long long)(ID * -0x1.8p62f) == ID * -(3LL << 61));
  CHECK(wide_table[ID % 2] >> 70 == (ID % 2 ? 0 : 3) && (uint)wide_table[ID % 2] == 5 + ID % 2 * 2);
}

typedef struct {
  union {
    struct {
      char first;
      short second;
    } padded;
    char bytes[4];
  };
  int number;
  long wide;
} argument;

typedef union {
  float3 vector;
  float parts[4];
} triple;

triple stepped(triple given) {
  given.parts[3]++;
  return given;
}

kernel void by_value(global int *failures, argument given) {
  BEGIN;
  CHECK(given.bytes[ID] == ID + 1 && given.number == 7 && given.wide == 1L << 32);
  triple made = {.parts = {1, 2, 3, ID}};
  CHECK(stepped(made).parts[3] == ID + 1 && made.parts[3] == ID);
}
