// Each kernel here runs as two work-groups of 128, unless it requires smaller ones. The buffers
// have 256 elements, with in[i] == i, and `scratch` has 128.
#define KERNEL(name)                                                                               \
  kernel void name(global int *out, global const int *in, constant int *fixed, local int *scratch)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define BOTH (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
