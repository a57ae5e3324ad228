// A message on its way to a shared function.
#ifndef SIM_GEN_SEND_H
#define SIM_GEN_SEND_H

#include "sim/gen/machine.h"

struct sim_gen_request {
  struct sim_gen_machine *machine;
  const struct sim_gen_operation *operation;
  const struct gen_message *message;
  uint32_t mask; // the lanes that take part; not 0
  const uint8_t *header;
  const uint8_t *addresses;
  const uint8_t *data;
  uint8_t *response;
};

// The data port's reads, writes and atomics.
void sim_gen_access_lanes(const struct sim_gen_request *request);
void sim_gen_access_block(const struct sim_gen_request *request);
// Gen7's SIMD4x2 sampler load, which Beignet uses on the constant surface.
void sim_gen_load_constant(const struct sim_gen_request *request);

// Images.
void sim_gen_sample(const struct sim_gen_request *request);
void sim_gen_access_typed(const struct sim_gen_request *request);
void sim_gen_access_image_block(const struct sim_gen_request *request);

#endif
