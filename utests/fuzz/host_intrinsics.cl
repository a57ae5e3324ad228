// What Cruller declares for every program, in the forms that random programs use.
void __gen_ocl_force_simd8(void);
void __gen_ocl_force_simd16(void);
int __gen_ocl_rgather(ushort index, int first, int second);
int __gen_ocl_region(int offset, int vertical, int width, int horizontal, int first, int second);
int __gen_ocl_any(int condition);
int __gen_ocl_all(int condition);
