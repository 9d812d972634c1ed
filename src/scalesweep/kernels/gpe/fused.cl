// A whole step in two passes over memory, for a CPU. This file is a Jinja template.
// psi lies in strips of LANES rows. A strip is one `lines` per column, and strips are PITCH apart.
{% include "common.cl" %}
{% include "butterflies.cl" %}
{% include "passes.cl" %}
{% include "phase.cl" %}

#define LANES {{ lanes }}
#define NX {{ x.length }}
#define NY {{ y.length }}
#define STRIPS {{ strips }}
#define PITCH {{ pitch }}
#define SCRATCH {{ scratch }}
#define PREFETCH(place) {{ "__builtin_prefetch((const void *)(size_t)(place))" if prefetch }}

{# Depth first, so that a block is finished while it is in cache. #}
{% macro descend(stages, at, depth) %}
{% set stage = stages[depth] %}
{% if stage.block == 1 %}
filter{{ stage.radix }}(x + {{ at }}, table + {{ at }});
{% else %}
split{{ stage.radix }}(x + {{ at }}, {{ stage.block }}, table + {{ stage.twiddles }});
#pragma unroll 1
for (int k{{ depth }} = 0; k{{ depth }} < {{ stage.radix }}; k{{ depth }}++) {
    const int at{{ depth }} = {{ at }} + k{{ depth }} * {{ stage.block }};
    {{ descend(stages, "at" ~ depth, depth + 1) | indent }}
}
join{{ stage.radix }}(x + {{ at }}, {{ stage.block }}, table + {{ stage.twiddles }});
{% endif %}
{% endmacro %}

{% for name, line in (("x", x), ("y", y)) %}
INLINE void kinetic_{{ name }}(__global lines *x, __global const real2 *table) {
    for (int at = {{ line.length }}; at < {{ line.padded }}; at++) x[at] = make(0, 0);
    {{ descend(line.stages, "0", 0) | indent }}
}
{% endfor %}

__kernel void phase(__global lines *psi, __global const vec *potential, real dt) {
    for (size_t at = FIRST(STRIPS) * PITCH; at < STOP(STRIPS) * PITCH; at++)
        psi[at] = with_phase(psi[at], potential[at], dt);
}

__kernel void rows(__global lines *psi, __global const vec *potential, real dt,
                   __global const real2 *table, __global lines *scratch) {
    for (size_t strip = FIRST(STRIPS); strip < STOP(STRIPS); strip++) {
        __global lines *row = psi + strip * PITCH;
        __global lines *x = {{ "scratch + get_global_id(0) * SCRATCH" if x.padded > x.length else "row" }};
        for (int at = 0; at < NX; at++) x[at] = with_phase(row[at], potential[strip * PITCH + at], dt);
        kinetic_x(x, table);
        {% if x.padded > x.length %}
        for (int at = 0; at < NX; at++) row[at] = x[at];
        {% endif %}
    }
}

// A square of LANES x LANES, turned in registers.
INLINE void transpose(__global const lines *restrict from, __global lines *restrict to) {
    {% for part in ("re", "im") %}
    {% for k in range(lanes) %}
    to[{{ k }}].{{ part }} = (vec)({% for j in range(lanes) %}from[{{ j }}].{{ part }}{{ ".s%x" % k if lanes > 1 }}{{ ", " if not loop.last }}{% endfor %});
    {% endfor %}
    {% endfor %}
}

INLINE void prefetch_square(__global const lines *square) {
    for (int at = 0; at < LANES * sizeof(lines); at += 64) PREFETCH((__global const char *)square + at);
}

__kernel void columns(__global lines *psi, __global const real2 *table, __global lines *scratch) {
    __global lines *x = scratch + get_global_id(0) * SCRATCH;
    for (size_t band = FIRST({{ bands }}); band < STOP({{ bands }}); band++) {
        __global lines *top = psi + band * LANES;
        for (size_t strip = 0; strip < STRIPS; strip++) {
            prefetch_square(top + (strip + {{ ahead }}) * PITCH);
            transpose(top + strip * PITCH, x + strip * LANES);
        }
        kinetic_y(x, table);
        for (int at = NY; at < STRIPS * LANES; at++) x[at] = make(0, 0);
        for (size_t strip = 0; strip < STRIPS; strip++) {
            prefetch_square(top + (strip + {{ ahead }}) * PITCH);
            transpose(x + strip * LANES, top + strip * PITCH);
        }
    }
}
