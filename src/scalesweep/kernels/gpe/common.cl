// Precision and normalisation, for every OpenCL variant. This file is a Jinja template.
{% if real == "double" %}
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
{% endif %}
typedef {{ real }} real;
typedef {{ real }}2 real2;
#define G ((real)({{ g }}))

// The part of `count` things that falls to this work-item.
#define FIRST(count) ((count) * (ulong)get_global_id(0) / get_global_size(0))
#define STOP(count) ((count) * ((ulong)get_global_id(0) + 1) / get_global_size(0))

// These two see psi as plain numbers, so its layout does not matter.
__kernel void sum_squares(__global const real *psi, ulong count, __global real *sums) {
    real sum = 0;
    for (ulong at = FIRST(count); at < STOP(count); at++) sum += psi[at] * psi[at];
    sums[get_global_id(0)] = sum;
}

__kernel void rescale(__global real *psi, ulong count, __global const real *sums, real wanted) {
    real sum = 0;
    for (size_t item = 0; item < get_global_size(0); item++) sum += sums[item];
    const real factor = sqrt(wanted / sum);
    for (ulong at = FIRST(count); at < STOP(count); at++) psi[at] *= factor;
}
