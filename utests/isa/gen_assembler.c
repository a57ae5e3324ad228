#include "utests/isa/gen_assembler.h"

#include "utests/isa/filter.h"

struct text assemble_gen(struct context *context, const char *source) {
  return run_filter(context, "iga64 -a -p=9 -Wnone -o /dev/stdout", "", source, strlen(source));
}

struct text disassemble_gen(struct context *context, struct text code) {
  return run_filter(context, "iga64 -d -p=9", "", code.bytes, code.length);
}
