// Small DFTs. This file is a Jinja template.
// A `lines` value is one complex number from each of {{ lanes }} lines, with the parts kept apart.
typedef {{ real }}{{ lanes if lanes > 1 }} vec;
typedef struct { vec re, im; } lines;
#define INLINE static inline __attribute__((always_inline))

INLINE lines make(vec re, vec im) { lines z; z.re = re; z.im = im; return z; }
INLINE lines add(lines a, lines b) { return make(a.re + b.re, a.im + b.im); }
INLINE lines sub(lines a, lines b) { return make(a.re - b.re, a.im - b.im); }
INLINE lines minus_i(lines a) { return make(a.im, -a.re); }
INLINE lines add_scaled(lines a, real s, lines b) { return make(a.re + s * b.re, a.im + s * b.im); }
INLINE lines times(lines a, real2 w) { return make(a.re * w.x - a.im * w.y, a.re * w.y + a.im * w.x); }
// Swapping the parts before and after a forward transform makes it the inverse.
INLINE lines swapped(lines a) { return make(a.im, a.re); }

INLINE void dft2(lines *v) {
    const lines a = v[0];
    v[0] = add(a, v[1]);
    v[1] = sub(a, v[1]);
}

INLINE void dft4(lines *v) {
    const lines a = add(v[0], v[2]), b = sub(v[0], v[2]);
    const lines c = add(v[1], v[3]), d = minus_i(sub(v[1], v[3]));
    v[0] = add(a, c); v[1] = add(b, d); v[2] = sub(a, c); v[3] = sub(b, d);
}

INLINE void dft8(lines *v) {
    lines even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    dft4(even);
    dft4(odd);
    const real root = {{ literal(0.5 ** 0.5) }};
    const lines one = add(odd[1], minus_i(odd[1])), three = sub(minus_i(odd[3]), odd[3]);
    v[0] = add(even[0], odd[0]);            v[4] = sub(even[0], odd[0]);
    v[1] = add_scaled(even[1], root, one);   v[5] = add_scaled(even[1], -root, one);
    v[2] = add(even[2], minus_i(odd[2]));    v[6] = sub(even[2], minus_i(odd[2]));
    v[3] = add_scaled(even[3], root, three); v[7] = add_scaled(even[3], -root, three);
}

{% for r in radices if r is odd %}
// Sums of opposite terms take the cosines, and their differences the sines.
INLINE void dft{{ r }}(lines *v) {
    {% set halves = range(1, r // 2 + 1) %}
    const lines first = v[0];
    {% for j in halves %}
    const lines sum{{ j }} = add(v[{{ j }}], v[{{ r - j }}]), gap{{ j }} = minus_i(sub(v[{{ j }}], v[{{ r - j }}]));
    v[0] = add(v[0], sum{{ j }});
    {% endfor %}
    {% for k in halves %}
    {
        lines even = first, odd = gap1;
        {% for j in halves %}
        even = add_scaled(even, {{ literal(cos(tau * j * k / r)) }}, sum{{ j }});
        {% if j > 1 %}
        odd = add_scaled(odd, {{ literal(sin(tau * j * k / r) / sin(tau * k / r)) }}, gap{{ j }});
        {% endif %}
        {% endfor %}
        v[{{ k }}] = add_scaled(even, {{ literal(sin(tau * k / r)) }}, odd);
        v[{{ r - k }}] = add_scaled(even, {{ literal(-sin(tau * k / r)) }}, odd);
    }
    {% endfor %}
}
{% endfor %}
