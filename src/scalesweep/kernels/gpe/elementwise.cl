// One work-item per cell, around a library's FFT. This file is a Jinja template.
{% include "common.cl" %}

real2 times(real2 a, real2 b) { return (real2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

__kernel void phase(__global real2 *psi, __global const real *potential, real dt) {
    const size_t at = get_global_id(0);
    const real2 z = psi[at];
    const real angle = -dt * (potential[at] + G * (z.x * z.x + z.y * z.y));
    psi[at] = {{ "z * exp(angle)" if imaginary else "times(z, (real2)(cos(angle), sin(angle)))" }};
}

__kernel void kinetic(__global real2 *spectrum, __global const real2 *factor) {
    const size_t at = get_global_id(0);
    spectrum[at] = times(spectrum[at], factor[at]);
}
