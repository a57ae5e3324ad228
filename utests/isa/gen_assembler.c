#include "utests/isa/gen_assembler.h"

#include "utests/isa/filter.h"

struct text assemble_gen(struct context *context, const struct target *target, const char *source) {
  const char *command = arena_format(&context->arena, "iga64 -a -p=%s -Wnone -o /dev/stdout",
                                     target->generation >= 120  ? "12p1"
                                     : target->generation >= 90 ? "9"
                                                                : "7p5");
  return run_filter(context, command, "", source, strlen(source));
}

struct text disassemble_gen(struct context *context, struct text code) {
  return run_filter(context, "iga64 -d -p=9", "", code.bytes, code.length);
}
