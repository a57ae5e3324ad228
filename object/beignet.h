// The container that Beignet's clCreateProgramWithBinary loads, for Ivy Bridge and Haswell.
// object/gen7.h says what its kernels may expect.
#ifndef OBJECT_BEIGNET_H
#define OBJECT_BEIGNET_H

#include "object/program.h"

bool object_is_beignet(const void *bytes, size_t size);
struct object_program *object_beignet_read(struct context *context, const void *bytes, size_t size);
// Fails with the cause for what the container or its runtime has no place for.
struct text object_beignet_write(struct context *context, const struct object_program *program);

#endif
