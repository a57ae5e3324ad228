// The instructions that exist to build division and the circular functions from.
#ifndef SIM_AMDGPU_SPECIAL_FUNCTIONS_H
#define SIM_AMDGPU_SPECIAL_FUNCTIONS_H

#include <stdint.h>

// v_div_scale: scales one operand of a division, and says whether that changes the quotient.
float sim_amdgpu_scale_f32(float value, float denominator, float numerator, uint32_t *is_scaled);
double sim_amdgpu_scale_f64(double value, double denominator, double numerator,
                            uint32_t *is_scaled);
// v_div_fmas where the quotient is scaled: a * b + quotient, scaled back and rounded once.
float sim_amdgpu_unscale_f32(float left, float right, float quotient);
double sim_amdgpu_unscale_f64(double left, double right, double quotient);
// v_div_fixup. Exponents that differ by less than `underflow` give zero.
double sim_amdgpu_fix_quotient(double quotient, double denominator, double numerator,
                               int underflow);

// v_trig_preop: a segment of the bits of 2 / pi that matter when they are multiplied by `angle`.
double sim_amdgpu_two_over_pi(double angle, unsigned segment);

#endif
