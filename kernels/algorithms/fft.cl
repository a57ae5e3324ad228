/*!
[config]
name: fast Fourier transform

[test]
name: 64 points
kernel_name: fft
global_size: 16 0 0
local_size: 16 0 0
arg_in: 0 buffer float2[64] repeat 3 -1 4 1 -5 9 2 3 -1 4 1 -5 9 2
arg_out: 1 buffer float2[64] 120 116 1.561 -2.523 2.056 -2.173 2.678 -1.773 3.513 -1.266 4.726 \
  -0.551 6.691 0.597 10.477 2.82 20.899 9 177.646 102.704 -31.49 -22.482 -15.515 -13.005 -10.847 \
  -10.289 -8.755 -9.095 -7.748 -8.497 -7.456 -8.189 -8 -8 -10.634 -7.625 -35.615 -3.095 10.548 \
  -12.685 3.277 -12.117 1.622 -13.02 1.071 -14.697 0.983 -17.38 1.243 -21.828 1.999 -30.15 4.09 \
  -50.417 16.558 -166.157 -15.005 123.839 -6.553 44.988 -4.802 27.622 -4.171 20.109 -4 16 -4.173 \
  13.49 -4.82 11.895 -6.633 10.965 -15.413 11.166 17.335 7.145 4.338 8.334 2.067 8.601 1.101 9 \
  0.51 9.728 0.011 11.035 -0.598 13.516 -1.739 19.135 -5.965 40.87 19.662 -89.955 5.594 -17.225 4 \
  -8 3.559 -4.188 3.55 -1.857 3.866 0.062 4.622 2.217 6.37 5.734 12.386 16.193 -66.201 -114.902 \
  -7.243 -16.172 -3.273 -9.435 -1.783 -6.906 -0.964 -5.55 -0.409 -4.685 0.024 -4.07 0.403 -3.597 \
  0.766 -3.205 tolerance 0.002
!*/

float2 turn(float2 value, float angle) {
  float cosine, sine = sincos(angle, &cosine);
  return (float2)(value.x * cosine - value.y * sine, value.x * sine + value.y * cosine);
}

// Stockham's radix 4, with four points for each work-item. Work-groups are a power of four, up to 256.
kernel void fft(global const float2 *in, global float2 *out) {
  local float2 exchange[1024];
  uint id = get_local_id(0), quarter = get_local_size(0);
  size_t first = 4 * get_group_id(0) * quarter + id;
  float2 points[4];
  for (uint i = 0; i < 4; i++) {
    points[i] = in[first + i * quarter];
  }
  for (uint span = 1; span <= quarter; span *= 4) {
    uint place = id & (span - 1);
    for (uint i = 1; i < 4; i++) {
      points[i] = turn(points[i], -M_PI_2_F * (i * place) / span);
    }
    float2 even_sum = points[0] + points[2], even_difference = points[0] - points[2];
    float2 odd_sum = points[1] + points[3];
    float2 odd_difference = (points[1] - points[3]).yx * (float2)(1, -1);
    local float2 *results = exchange + 4 * (id - place) + place;
    results[0] = even_sum + odd_sum;
    results[span] = even_difference + odd_difference;
    results[2 * span] = even_sum - odd_sum;
    results[3 * span] = even_difference - odd_difference;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 4; i++) {
      points[i] = exchange[id + i * quarter];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (uint i = 0; i < 4; i++) {
    out[first + i * quarter] = points[i];
  }
}
