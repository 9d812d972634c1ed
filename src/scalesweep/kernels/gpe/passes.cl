// The passes of an FFT, each over a whole block by one work-item. This file is a Jinja template.
{% for r in radices %}
// Decimation in frequency: a block becomes {{ r }} blocks of `m`, each to be transformed alone.
INLINE void split{{ r }}(__global lines *restrict x, const int m, __global const real2 *restrict w) {
    for (int j = 0; j < m; j++, w += {{ r - 1 }}) {
        lines v[{{ r }}] = { {% for k in range(r) %}x[j + {{ k }} * m], {% endfor %} };
        dft{{ r }}(v);
        x[j] = v[0];
        {% for k in range(1, r) %}
        x[j + {{ k }} * m] = times(v[{{ k }}], w[{{ k - 1 }}]);
        {% endfor %}
    }
}

// Decimation in time: the inverse of the above, so nothing is ever put in order.
INLINE void join{{ r }}(__global lines *restrict x, const int m, __global const real2 *restrict w) {
    for (int j = 0; j < m; j++, w += {{ r - 1 }}) {
        lines v[{{ r }}] = {swapped(x[j])};
        {% for k in range(1, r) %}
        v[{{ k }}] = times(swapped(x[j + {{ k }} * m]), w[{{ k - 1 }}]);
        {% endfor %}
        dft{{ r }}(v);
        {% for k in range(r) %}
        x[j + {{ k }} * m] = swapped(v[{{ k }}]);
        {% endfor %}
    }
}

// The last split, the kinetic factor and the first join, without leaving the registers.
INLINE void filter{{ r }}(__global lines *restrict x, __global const real2 *restrict factor) {
    lines v[{{ r }}] = { {% for k in range(r) %}x[{{ k }}], {% endfor %} };
    dft{{ r }}(v);
    {% for k in range(r) %}
    v[{{ k }}] = swapped(times(v[{{ k }}], factor[{{ k }}]));
    {% endfor %}
    dft{{ r }}(v);
    {% for k in range(r) %}
    x[{{ k }}] = swapped(v[{{ k }}]);
    {% endfor %}
}
{% endfor %}
