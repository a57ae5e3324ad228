/*!
[config]
name: squares-that-underflow
kernel_name: measure

[test]
name: length and normalize keep a component whose square or scaled value is a denormal
global_size: 3 0 0
arg_out: 0 buffer float[3] 1.625e-19 3e19 5 tolerance 4 ulp
arg_out: 1 buffer float[3] 0.923076923 1.33333333e-38 0.6 tolerance 4 ulp
arg_in: 2 buffer float2[3] 1.5e-19 6.25e-20 4e-19 3e19 3 4

[test]
name: normalize keeps its bound just below 1
global_size: 1 0 0
arg_out: 0 buffer float[1] 37.9592026 tolerance 4 ulp
arg_out: 1 buffer float[1] -0.99999988 tolerance 3 ulp
arg_in: 2 buffer float2[1] -37.959197998046875 -0.01856424473226070404
!*/

kernel void measure(global float *lengths, global float *firsts, global const float2 *vectors) {
  size_t id = get_global_id(0);
  lengths[id] = length(vectors[id]);
  firsts[id] = normalize(vectors[id]).x;
}
