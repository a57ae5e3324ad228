// Lists the kernels that were compiled into this program. One that runs on a GPU would hand the
// same bytes to clCreateProgramWithBinary or hipModuleLoadData, and need no part of Cruller.
#include "filters.h"

#include <cruller.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int status = EXIT_SUCCESS;
  for (const struct cruller_binary *const *next = filters_binaries; *next; next++) {
    const struct cruller_binary *binary = *next;
    const struct cru_program *program =
        cru_load((struct cru_bytes){.data = binary->data, .size = binary->size});
    fputs(program->log, stderr);
    for (size_t index = 0; index < program->kernel_count; index++) {
      printf("%s for %s has %s\n", binary->program, binary->target, program->kernels[index].name);
    }
    status = program->status == CRU_SUCCESS ? status : EXIT_FAILURE;
    cru_free_program(program);
  }
  return status;
}
