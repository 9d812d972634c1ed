// The step of the potential and the interaction. This file is a Jinja template.
INLINE lines with_phase(lines z, vec potential, real dt) {
    const vec angle = -dt * (potential + G * (z.re * z.re + z.im * z.im));
    {% if imaginary %}
    const vec decay = exp(angle);
    return make(z.re * decay, z.im * decay);
    {% else %}
    // Drivers' sincos is often scalar. Adding a large constant rounds angle/pi into the low bits,
    // where the last one is the sign that each half turn flips.
    const vec shifted = angle * {{ literal(2 / tau) }} + {{ literal(rounder) }};
    const vec turns = shifted - {{ literal(rounder) }};
    const vec r = angle{% for part in pi_parts %} - turns * {{ literal(part) }}{% endfor %};
    const vec r2 = r * r;
    vec c = {{ literal(cosine_series[0]) }}, s = {{ literal(sine_series[0]) }};
    {% for term in range(1, cosine_series | length) %}
    c = c * r2 + {{ literal(cosine_series[term]) }};
    s = s * r2 + {{ literal(sine_series[term]) }};
    {% endfor %}
    {% set bits = ("ulong" if real == "double" else "uint") ~ (lanes if lanes > 1 else "") %}
    {% set as_vec = "as_" ~ real ~ (lanes if lanes > 1 else "") %}
    const {{ bits }} sign = as_{{ bits }}(shifted) << {{ 63 if real == "double" else 31 }};
    c = {{ as_vec }}(as_{{ bits }}(c) ^ sign);
    s = {{ as_vec }}(as_{{ bits }}(s * r) ^ sign);
    return make(z.re * c - z.im * s, z.re * s + z.im * c);
    {% endif %}
}
