// The kernels of simulator_time.py. Each reads random floats in [0, 1) or a random RGBA image, and
// writes to an output that starts as zeros. None has a race, so all tools must agree.

static size_t linear_id(void) {
  return get_global_id(1) * get_global_size(0) + get_global_id(0);
}

kernel void saxpy(global const float *in, global float *out) {
  size_t index = linear_id();
  out[index] += 2.5f * in[index];
}

kernel void gather(global const float *in, global float *out) {
  uint count = get_global_size(0) * get_global_size(1);
  uint index = linear_id();
  float sum = 0;
  for (uint step = 4 + (as_uint(in[index]) >> 8 & 15); step != 0; step--) {
    index = (index * 2654435761u + step) % count;
    sum += in[index];
  }
  out[linear_id()] = sum;
}

kernel void n_body(global const float4 *in, global float4 *out) {
  float3 own = in[linear_id()].xyz;
  float3 force = 0;
  for (uint other = 0; other < get_global_size(0); other++) {
    float4 body = in[other];
    float3 way = body.xyz - own;
    float inverse = rsqrt(dot(way, way) + 0.01f);
    force += way * (body.w * inverse * inverse * inverse);
  }
  out[linear_id()] = (float4)(force, 0);
}

#define QUARTER_ROUND(a, b, c, d)                                                                  \
  a += b, d = rotate(d ^ a, 16u), c += d, b = rotate(b ^ c, 12u), a += b, d = rotate(d ^ a, 8u),   \
      c += d, b = rotate(b ^ c, 7u)

kernel void cipher(global const uint *in, global uint *out) {
  uint x[16];
#pragma unroll
  for (int word = 0; word < 16; word++) {
    x[word] = in[linear_id() * 16 + word];
  }
  for (int round = 0; round < 10; round++) {
    QUARTER_ROUND(x[0], x[4], x[8], x[12]), QUARTER_ROUND(x[1], x[5], x[9], x[13]);
    QUARTER_ROUND(x[2], x[6], x[10], x[14]), QUARTER_ROUND(x[3], x[7], x[11], x[15]);
    QUARTER_ROUND(x[0], x[5], x[10], x[15]), QUARTER_ROUND(x[1], x[6], x[11], x[12]);
    QUARTER_ROUND(x[2], x[7], x[8], x[13]), QUARTER_ROUND(x[3], x[4], x[9], x[14]);
  }
#pragma unroll
  for (int word = 0; word < 16; word++) {
    out[linear_id() * 16 + word] = x[word];
  }
}

static float normal_distribution(float x) {
  float k = 1 / (1 + 0.2316419f * fabs(x));
  float sum = 0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f)));
  float tail = 0.39894228f * exp(-0.5f * x * x) * k * sum;
  return x > 0 ? 1 - tail : tail;
}

kernel void option_price(global const float4 *in, global float4 *out) {
  float4 option = in[linear_id()] + 0.5f;
  float price = option.x, strike = option.y, years = option.z, volatility = option.w;
  float spread = volatility * sqrt(years);
  float high = (log(price / strike) + (0.02f + 0.5f * volatility * volatility) * years) / spread;
  float discounted = strike * exp(-0.02f * years);
  float call = price * normal_distribution(high) - discounted * normal_distribution(high - spread);
  out[linear_id()] = (float4)(call, call + discounted - price, high, spread);
}

// Nothing is fused, so the counts are exact everywhere.
kernel void mandelbrot(global const float *in, global uint *out) {
#pragma OPENCL FP_CONTRACT OFF
  float real = get_global_id(0) * (3.0f / 256) - 2.25f;
  float imaginary = get_global_id(1) % 64 * (1.0f / 32) - 1;
  float x = 0, y = 0;
  uint count = 0;
  for (; count < 128 && x * x + y * y < 4; count++) {
    float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  out[linear_id()] = count;
}

kernel void collatz(global const uint *in, global uint *out) {
  uint value = (in[linear_id()] >> 6 & 0x3fff) + 1;
  uint steps = 0;
  for (; value != 1; steps++) {
    if (value & 1) {
      value = 3 * value + 1;
    } else {
      value /= 2;
    }
  }
  out[linear_id()] = steps;
}

// The second matrix is the first rows of the first.
kernel void matrix_product(global const float *in, global float *out) {
  local float left[16][16], right[16][16];
  uint x = get_local_id(0), y = get_local_id(1), width = get_global_size(0);
  float sum = 0;
  for (uint start = 0; start < width; start += 16) {
    left[y][x] = in[get_global_id(1) * width + start + x];
    right[y][x] = in[(start + y) * width + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 0; step < 16; step++) {
      sum += left[y][step] * right[step][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[linear_id()] = sum;
}

kernel void bitonic_sort(global const uint *in, global uint *out) {
  local uint keys[256];
  uint own = get_local_id(0);
  keys[own] = in[linear_id()];
  for (uint run = 2; run <= 256; run *= 2) {
    for (uint distance = run / 2; distance != 0; distance /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint other = own ^ distance;
      if (other > own) {
        uint first = keys[own], second = keys[other];
        if ((first > second) == ((own & run) == 0)) {
          keys[own] = second;
          keys[other] = first;
        }
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[linear_id()] = keys[own];
}

kernel void histogram(global const uint *in, global uint *out) {
  local uint bins[256];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint step = 0; step < 16; step++) {
    atomic_inc(&bins[in[(get_global_id(1) * 16 + step) * 256 + get_local_id(0)] >> 8 & 255]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[get_local_id(0)], bins[get_local_id(0)]);
}

kernel void blur(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  int2 place = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      sum += read_imagef(in, nearest, place + (int2)(x, y)) * (float)(4 >> (abs(x) + abs(y)));
    }
  }
  write_imagef(out, place, sum / 16);
}

kernel void resample(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
  int2 place = (int2)(get_global_id(0), get_global_id(1));
  float2 source = convert_float2(place) * 0.75f + (float2)(0.25f * place.y, 0.5f);
  write_imagef(out, place, read_imagef(in, linear, source));
}
