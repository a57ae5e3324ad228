// A driver's build step: compiles a program from memory, and reads what a launch would need.
//   cc build_step.c $(pkg-config --cflags --libs cruller) && ./a.out gfx900
#include <cruller.h>
#include <stdio.h>
#include <stdlib.h>

static const char header[] = "#define SCALE(x) (FACTOR * (x))\n";
static const char source[] = "#include \"scale.h\"\n"
                             "kernel void scale(global float *values, int count) {\n"
                             "  int index = get_global_id(0);\n"
                             "  if (index < count) values[index] = SCALE(values[index]);\n"
                             "}\n";

static void print_kernel(const struct cru_kernel *kernel) {
  printf("%s: %u lanes, %u registers, %u bytes of payload\n", kernel->name, kernel->simd_width,
         kernel->register_count, kernel->payload_size);
  for (size_t index = 0; index < kernel->field_count; index++) {
    const struct cru_field *field = &kernel->fields[index];
    if (field->kind == CRU_FIELD_ARGUMENT) {
      printf("  %s: %u bytes at %u\n", kernel->parameters[field->index].name, field->size,
             field->offset);
    }
  }
}

int main(int count, char **arguments) {
  const struct cru_program *program = cru_compile(&(struct cru_build){
      .target = count > 1 ? arguments[1] : "skl",
      .inputs = &(struct cru_file){"scale.cl", {source, sizeof source - 1}},
      .input_count = 1,
      .headers = &(struct cru_file){"scale.h", {header, sizeof header - 1}},
      .header_count = 1,
      .options = "-D FACTOR=2.5f -cl-mad-enable",
  });
  fputs(program->log, stderr);
  for (size_t index = 0; index < program->kernel_count; index++) {
    print_kernel(&program->kernels[index]);
  }
  int status = program->status == CRU_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
  cru_free_program(program);
  return status;
}
