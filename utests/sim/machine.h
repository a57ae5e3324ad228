// Launches one kernel on a buffer, on any simulator.
#ifndef UTESTS_SIM_MACHINE_H
#define UTESTS_SIM_MACHINE_H

#include "sim/launch.h"

enum { MACHINE_BUFFER_SIZE = 1 << 20 };

struct machine {
  struct context context;
  struct sim_memory memory;
  struct sim_region *buffer; // the first argument
  struct object_program *program;
  uint32_t kernel;
  struct sim_argument arguments[3];
  uint32_t work_item_count;
  uint32_t group_size;
  struct text output;
  struct sim_statistics statistics;
};

void machine_start(struct machine *machine);
// Returns NULL, or the message of the fault.
const char *machine_run(struct machine *machine);
void machine_stop(struct machine *machine);
// Reads the binary in `output`; or, if there is a `program`, what the writer makes of that.
void machine_load(struct machine *machine);

#endif
