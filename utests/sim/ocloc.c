#include "utests/sim/ocloc.h"

#include "utests/isa/filter.h"

struct text ocloc_compile(struct context *context, const char *device, const char *source,
                          const char *options) {
  // ocloc writes several files, and only into a folder.
  const char *rest = arena_format(&context->arena,
                                  "-device %s --format zebin -out_dir \"$folder\" -output zebin "
                                  "-output_no_suffix -options '%s' >&2 && cat \"$folder/zebin\"",
                                  device, options);
  return run_filter(
      context, "folder=$(mktemp -d) && trap 'rm -r \"$folder\"' EXIT && ocloc compile -q -file",
      rest, source, strlen(source));
}

void ocloc_load(struct machine *machine, const char *options, const char *source) {
  const char *whole =
      arena_format(&machine->context.arena, "#define id ((uint)get_global_id(0))\n%s", source);
  machine->program = NULL;
  machine->output = ocloc_compile(&machine->context, "skl", whole, options);
  machine_load(machine);
}
