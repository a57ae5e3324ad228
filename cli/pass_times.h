// --time-passes: the processor time that each step of a compile on one thread takes.
#ifndef CLI_PASS_TIMES_H
#define CLI_PASS_TIMES_H

#include "support/context.h"

void cli_start_pass_times(struct context *context);
void cli_print_pass_times(struct context *context);

#endif
