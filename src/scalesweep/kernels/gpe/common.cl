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

// A CPU's work-item takes a stretch of memory. Elsewhere, neighbours take neighbouring values.
{% if coalesced %}
#define FOR_MY(at, count) for (ulong at = get_global_id(0); at < (count); at += get_global_size(0))
{% else %}
#define FOR_MY(at, count) for (ulong at = FIRST(count); at < STOP(count); at++)
{% endif %}

// These see psi as plain numbers, so its layout does not matter.
__kernel void sum_squares(__global const real *psi, ulong count, __global real *sums) {
    real sum = 0;
    FOR_MY(at, count) sum += psi[at] * psi[at];
    sums[get_global_id(0)] = sum;
}

__kernel void add_up(__global const real *sums, ulong count, __global real *totals) {
    real total = 0;
    FOR_MY(at, count) total += sums[at];
    totals[get_global_id(0)] = total;
}

__kernel void rescale(__global real *psi, ulong count, __global const real *totals, real wanted) {
    real total = 0;
    for (int at = 0; at < {{ totals }}; at++) total += totals[at];
    const real factor = sqrt(wanted / total);
    FOR_MY(at, count) psi[at] *= factor;
}
