// Images and samplers. An image is an entry of the binding table and a sampler one of the sampler
// table, so neither has a value in a register. What a kernel asks about them is in its payload.
#ifndef BACKEND_GEN_IMAGE_H
#define BACKEND_GEN_IMAGE_H

#include "backend/gen/select.h"
#include "object/zebin.h"

// The offsets of 32-bit parameters that stand for a sampler argument's properties. Gen7 has only
// the first, with the bits of the equal literal.
enum gen_sampler_piece { GEN_SAMPLER_SNAPS = 0, GEN_SAMPLER_IS_NORMALIZED = 4 };

// Without its index.
struct zebin_inline_sampler gen_literal_sampler(const struct ir_value *constant);

void gen_lower_images(struct ir_function *function, const struct target *target);

// At the kernel's entry: gives each buffer, image and sampler argument its table entry.
void gen_bind_images(struct gen_selector *selector);
// Whether the value is a query or a sampler's property, and then the payload's field for it.
bool gen_image_field(const struct gen_selector *selector, const struct ir_value *value,
                     struct zebin_field *field);
bool gen_select_image(struct gen_selector *selector, const struct ir_value *value);

#endif
