/*!
[config]
name: offset-from-null
kernel_name: offsets

[test]
name: the classic offsetof macro
global_size: 1 0 0
arg_out: 0 buffer int[10] 0 4 12 16 4 4 4 4 24 1
arg_in: 1 int 1
!*/

typedef struct {
  int first, second, rest[4];
} record;

#define OFFSET(type, member) ((size_t)&((type *)0)->member)

constant size_t table[] = {OFFSET(record, second), OFFSET(record, rest[2])};

kernel void offsets(global int *out, int one) {
  const size_t known = OFFSET(record, second);
  out[0] = OFFSET(record, first);
  out[1] = OFFSET(record, second);
  out[2] = OFFSET(record, rest[one]);
  out[3] = table[one];
  out[4] = known;
  out[5] = OFFSET(local record, second);
  out[6] = (size_t)&((record *)NULL)->second;
  out[7] = (char *)&((record *)0)->second - (char *)0;
  out[8] = (size_t)((record *)0 + 1);
  record some, *none = one ? (record *)0 : &some;
  out[9] = !none;
}
