// A whole step in two passes over memory, for a GPU. This file is a Jinja template.
// psi lies row by row. A work-group takes a band of neighbouring lines, and shares their butterflies.
{% include "common.cl" %}
{% include "butterflies.cl" %}
{% include "phase.cl" %}

#define NX {{ rows.line.length }}
#define NY {{ columns.line.length }}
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

{# The gaps put values that are a power of two apart into different banks of local memory. #}
{% macro cell(band) -%}
band[(place + place / {{ band.gap_every }}) * {{ band.width }} + line]
{%- endmacro %}

{# Runs its body for each butterfly of a stage, whose values are `v`. The first stage reads psi,
   and the last writes it. Both give a cell to the same work-item. #}
{% macro butterflies(band, stage, reads_psi=false, writes_psi=false) %}
{% set r, m = stage.radix, stage.block %}
for (uint item = get_local_id(0); item < {{ band.width * band.line.padded // r }}; item += {{ band.group }}) {
    const uint line = item % {{ band.width }}, butterfly = item / {{ band.width }};
    const uint j = butterfly % {{ m }}, start = (butterfly - j) * {{ r }} + j;
    lines v[{{ r }}];
    {% for k in range(r) %}
    {
        const uint place = start + {{ k * m }};
        {% if reads_psi %}
        v[{{ k }}] = IS_INSIDE ? READ(AT) : make(0, 0);
        {% else %}
        v[{{ k }}] = unpacked({{ cell(band) }});
        {% endif %}
    }
    {% endfor %}
    {{ caller() | indent }}
    {% for k in range(r) %}
    {
        const uint place = start + {{ k * m }};
        {% if writes_psi %}
        if (IS_INSIDE) psi[AT] = packed(v[{{ k }}]).yx;
        {% else %}
        {{ cell(band) }} = packed(v[{{ k }}]);
        {% endif %}
    }
    {% endfor %}
}
barrier({{ "CLK_LOCAL_MEM_FENCE" if band.is_local else "CLK_GLOBAL_MEM_FENCE" }});
{% endmacro %}

{% macro twiddle(stage) %}
{% for k in range(1, stage.radix) %}
v[{{ k }}] = times(v[{{ k }}], table[{{ stage.twiddles + (k - 1) * stage.block }} + j]);
{% endfor %}
{% endmacro %}

{# Decimation in frequency, the kinetic factor, and decimation in time: nothing is put in order. #}
{% macro kinetic(band) %}
{% set outer, last = band.line.stages[:-1], band.line.stages[-1] %}
{% for stage in outer %}
{% call butterflies(band, stage, reads_psi=loop.first) %}
dft{{ stage.radix }}(v);
{{ twiddle(stage) }}
{% endcall %}
{% endfor %}
{# From here on the parts stay swapped, which makes each transform its inverse. #}
{% call butterflies(band, last, reads_psi=not outer, writes_psi=not outer) %}
dft{{ last.radix }}(v);
{% for k in range(last.radix) %}
v[{{ k }}] = swapped(times(v[{{ k }}], table[{{ k * band.line.padded // last.radix }} + butterfly]));
{% endfor %}
dft{{ last.radix }}(v);
{% endcall %}
{% for stage in outer | reverse %}
{% call butterflies(band, stage, writes_psi=loop.last) %}
{{ twiddle(stage) }}
dft{{ stage.radix }}(v);
{% endcall %}
{% endfor %}
{% endmacro %}

__kernel void phase(__global real2 *psi, __global const real *potential, real dt) {
    FOR_MY(at, (ulong)NX * NY) psi[at] = packed(with_phase(unpacked(psi[at]), potential[at], dt));
}

#define IS_INSIDE (place < NX && first + line < NY)
#define AT ((first + line) * NX + place)
#define READ(at) with_phase(unpacked(psi[at]), potential[at], dt)
__kernel __attribute__((reqd_work_group_size({{ rows.group }}, 1, 1)))
void rows(__global real2 *psi, __global const real *restrict potential,
          __global const real2 *restrict table, __global real2 *scratch, real dt) {
    {{ declare(rows) }}
    MY_BANDS(first, {{ rows.width }}, NY) {
        {{ kinetic(rows) | indent(8) }}
    }
}
#undef IS_INSIDE
#undef AT
#undef READ

// Neighbouring work-items take neighbouring columns, so a band's row is one access to memory.
#define IS_INSIDE (place < NY && first + line < NX)
#define AT ((size_t)place * NX + first + line)
#define READ(at) unpacked(psi[at])
__kernel __attribute__((reqd_work_group_size({{ columns.group }}, 1, 1)))
void columns(__global real2 *psi, __global const real2 *restrict table, __global real2 *scratch) {
    {{ declare(columns) }}
    MY_BANDS(first, {{ columns.width }}, NX) {
        {{ kinetic(columns) | indent(8) }}
    }
}
