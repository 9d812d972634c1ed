// A whole step in two passes over memory, for a GPU. This file is a Jinja template.
// psi lies row by row. A work-group loads a band of neighbouring lines, and shares their butterflies.
{% include "common.cl" %}
{% include "butterflies.cl" %}
{% include "phase.cl" %}

#define NX {{ rows.line.length }}
#define NY {{ columns.line.length }}
#define SHARED(item, count) for (int item = get_local_id(0); item < (count); item += get_local_size(0))
#define MY_BANDS(first, width, count) \
    for (size_t first = get_group_id(0) * (width); first < (count); first += get_num_groups(0) * (width))

INLINE lines unpacked(real2 z) { return make(z.x, z.y); }
INLINE real2 packed(lines z) { return (real2)(z.re, z.im); }

{% macro declare(band) %}
{% if band.is_local %}
__local real2 band[{{ band.size }}];
{% else %}
__global real2 *band = scratch + get_group_id(0) * {{ band.size }};
{% endif %}
{% endmacro %}

{% macro wait(band) %}
barrier({{ "CLK_LOCAL_MEM_FENCE" if band.is_local else "CLK_GLOBAL_MEM_FENCE" }});
{% endmacro %}

{# The gaps put values that are a power of two apart into different banks of local memory. #}
{% macro cell(band, place) -%}
band[(({{ place }}) + ({{ place }}) / {{ band.gap_every }}) * {{ band.width }} + line]
{%- endmacro %}

{# Runs its body for each butterfly of a stage, whose values are `v`. #}
{% macro butterflies(band, stage) %}
{% set r, m = stage.radix, stage.block %}
SHARED(item, {{ band.width * band.line.padded // r }}) {
    const int line = item % {{ band.width }}, butterfly = item / {{ band.width }};
    const int j = butterfly % {{ m }}, start = (butterfly - j) * {{ r }} + j;
    __global const real2 *twiddles = table + {{ stage.twiddles }} + j * {{ r - 1 }};
    lines v[{{ r }}];
    {% for k in range(r) %}
    v[{{ k }}] = unpacked({{ cell(band, "start + %d" % (k * m)) }});
    {% endfor %}
    {{ caller() | indent }}
    {% for k in range(r) %}
    {{ cell(band, "start + %d" % (k * m)) }} = packed(v[{{ k }}]);
    {% endfor %}
}
{{ wait(band) }}
{% endmacro %}

{# Decimation in frequency, the kinetic factor, and decimation in time: nothing is put in order. #}
{% macro kinetic(band) %}
// A cell of psi may be written by another work-item than the one that has read it.
barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
{% for stage in band.line.stages[:-1] %}
{% call butterflies(band, stage) %}
dft{{ stage.radix }}(v);
{% for k in range(1, stage.radix) %}
v[{{ k }}] = times(v[{{ k }}], twiddles[{{ k - 1 }}]);
{% endfor %}
{% endcall %}
{% endfor %}
{# From here on the parts stay swapped, which makes each transform its inverse. #}
{% set last = band.line.stages[-1] %}
{% call butterflies(band, last) %}
dft{{ last.radix }}(v);
{% for k in range(last.radix) %}
v[{{ k }}] = swapped(times(v[{{ k }}], table[start + {{ k }}]));
{% endfor %}
dft{{ last.radix }}(v);
{% endcall %}
{% for stage in band.line.stages[:-1] | reverse %}
{% call butterflies(band, stage) %}
{% for k in range(1, stage.radix) %}
v[{{ k }}] = times(v[{{ k }}], twiddles[{{ k - 1 }}]);
{% endfor %}
dft{{ stage.radix }}(v);
{% endcall %}
{% endfor %}
{% endmacro %}

__kernel void phase(__global real2 *psi, __global const real *potential, real dt) {
    FOR_MY(at, (ulong)NX * NY) psi[at] = packed(with_phase(unpacked(psi[at]), potential[at], dt));
}

__kernel void rows(__global real2 *psi, __global const real *potential, real dt,
                   __global const real2 *table, __global real2 *scratch) {
    {{ declare(rows) }}
    MY_BANDS(first, {{ rows.width }}, NY) {
        SHARED(item, {{ rows.width * rows.line.padded }}) {
            const int line = item / {{ rows.line.padded }}, x = item % {{ rows.line.padded }};
            const size_t at = (first + line) * NX + x;
            lines z = make(0, 0);
            if (x < NX && first + line < NY) z = with_phase(unpacked(psi[at]), potential[at], dt);
            {{ cell(rows, "x") }} = packed(z);
        }
        {{ kinetic(rows) | indent(8) }}
        SHARED(item, {{ rows.width }} * NX) {
            const int line = item / NX, x = item % NX;
            if (first + line < NY) psi[(first + line) * NX + x] = {{ cell(rows, "x") }}.yx;
        }
        {{ wait(rows) }}
    }
}

// Neighbouring work-items take neighbouring columns, so a band's row is one access to memory.
__kernel void columns(__global real2 *psi, __global const real2 *table, __global real2 *scratch) {
    {{ declare(columns) }}
    MY_BANDS(first, {{ columns.width }}, NX) {
        SHARED(item, {{ columns.width * columns.line.padded }}) {
            const int line = item % {{ columns.width }}, y = item / {{ columns.width }};
            real2 z = (real2)(0, 0);
            if (y < NY && first + line < NX) z = psi[(size_t)y * NX + first + line];
            {{ cell(columns, "y") }} = z;
        }
        {{ kinetic(columns) | indent(8) }}
        SHARED(item, {{ columns.width }} * NY) {
            const int line = item % {{ columns.width }}, y = item / {{ columns.width }};
            if (first + line < NX) psi[(size_t)y * NX + first + line] = {{ cell(columns, "y") }}.yx;
        }
        {{ wait(columns) }}
    }
}
