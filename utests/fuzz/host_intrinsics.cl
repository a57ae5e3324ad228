// What Cruller declares for every program, in the forms that random programs use.
void __gen_ocl_force_simd8(void);
void __gen_ocl_force_simd16(void);
int __gen_ocl_any(int condition);
int __gen_ocl_all(int condition);

#define AXES(name) uint name##0(void), name##1(void), name##2(void);
AXES(__gen_ocl_get_local_id)
AXES(__gen_ocl_get_local_size)
AXES(__gen_ocl_get_group_id)
AXES(__gen_ocl_get_num_groups)

#define SHUFFLES(T)                                                                                \
  __attribute__((overloadable)) T intel_sub_group_shuffle(T, uint),                                \
      intel_sub_group_shuffle_xor(T, uint);
SHUFFLES(int) SHUFFLES(uint) SHUFFLES(long) SHUFFLES(ulong)

uint host_lane(void);
int host_gather(ushort index, int first, int second, int third);

// A source that is left out reads as zeros.
#define GATHER(index, first, second, third, ...) host_gather(index, first, second, third)
#define __gen_ocl_rgather(...) GATHER(__VA_ARGS__, 0, 0, 0)
#define __gen_ocl_region(offset, vertical, width, horizontal, ...)                                 \
  __gen_ocl_rgather(offset + host_lane() / width * vertical + host_lane() % width * horizontal,    \
                    __VA_ARGS__)

// All lanes of a thread pass the same pointer.
#define __gen_ocl_obread(pointer) ((int)(pointer)[host_lane()])
#define __gen_ocl_obwrite(pointer, value) ((pointer)[host_lane()] = (value))
