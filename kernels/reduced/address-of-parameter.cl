/*!
[config]
name: address-of-parameter
build_options: -cl-std=CL2.0
kernel_name: addresses

[test]
name: a parameter's address is a private pointer
global_size: 2 0 0
arg_out: 0 buffer int[14] 1 2 3 4 7 1 14 10 20 3 4 70 0 140
!*/

// Where there is a generic space, Clang hands out a parameter's address in it, even in places
// whose type is a private pointer.
int chosen(int parameter, int condition) {
  int variable = 0;
  int *pointer = condition ? &variable : &parameter;
  *pointer = 1;
  return 10 * variable + parameter;
}

int chosen_second(int first, int second, int condition) {
  *(condition ? &first : &second) = 2;
  return 10 * first + second;
}

int kept(int parameter) {
  private int *private pointers[2] = {0, 0};
  pointers[1] = &parameter;
  private int *pointer = &parameter;
  pointers[0] = pointer;
  *pointers[0] += 1;
  *pointers[1] += 2;
  return parameter;
}

void set(private int *pointer) {
  *pointer = 4;
}

int passed(int parameter) {
  set(&parameter);
  return parameter;
}

int in_struct(int parameter, int condition) {
  struct {
    private int *pointer;
    int after;
  } holder = {.after = condition ? 70 : 7};
  holder.pointer = &parameter;
  return holder.after + *holder.pointer;
}

int oddly_aligned(int parameter, int condition) {
  struct __attribute__((packed)) {
    char before;
    private int *pointer;
    int after;
  } packed = {.after = condition ? 70 : 7};
  struct {
    long before;
    private int *pointer;
    int after;
  } roomy = {.after = condition ? 70 : 7};
  packed.pointer = &parameter;
  roomy.pointer = &parameter;
  return packed.after + *packed.pointer + roomy.after + *roomy.pointer;
}

int compared(int parameter, int condition) {
  int variable;
  private int *pointer = &variable;
  if (!condition) {
    pointer = &parameter;
  }
  return pointer == &parameter;
}

kernel void addresses(global int *out) {
  int id = get_global_id(0);
  out += 7 * id;
  out[0] = chosen(0, id);
  out[1] = chosen_second(0, 0, id);
  out[2] = kept(0);
  out[3] = passed(0);
  out[4] = in_struct(0, id);
  out[5] = compared(0, id);
  out[6] = oddly_aligned(0, id);
}
