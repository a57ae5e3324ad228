/*!
[config]
name: short-products
kernel_name: products

[test]
name: factors at the limits of the short multipliers, and one bit past them
global_size: 2 0 0
arg_in: 0 buffer uint[4] 0xffffffff 0x89abcdef 0x80012345 0x7fffffff
arg_out: 1 buffer uint[24] \
  0x44433211 0xcdee3211 0x7655 0x12323211 0x9bdc3211 0xeca9 \
  0x65543211 0xee543211 0x765433 0x54543211 0xdc543211 0xeca865 \
  0x7fffdcbb 0x2344dcbb 0xc000ffff 0x7ffedcbb 0x4688dcbb 0x2fffe \
  0x7ffedcbb 0x44fedcbb 0x91fffedd 0x7ffedcbb 0x89fedcbb 0x46fffdba
!*/

static uint3 products_of(uint x, uint y, uint bits) {
  uint mask = (1u << bits) - 1;
  return (uint3)((x & mask) * y, (x & mask) * (y & mask),
                 (uint)((int)x >> (32 - bits)) * (uint)((int)y >> (32 - bits)));
}

kernel void products(global const uint2 *factors, global uint *out) {
  size_t id = get_global_id(0);
  uint2 pair = factors[id];
  vstore3(products_of(pair.x, pair.y, 16), 4 * id, out);
  vstore3(products_of(pair.x, pair.y, 17), 4 * id + 1, out);
  vstore3(products_of(pair.x, pair.y, 24), 4 * id + 2, out);
  vstore3(products_of(pair.x, pair.y, 25), 4 * id + 3, out);
}
