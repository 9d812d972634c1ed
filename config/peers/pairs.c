/* Gravity with each pair taken once, for the compiler to vectorise. */
#include <math.h>

void pairs(int n, double softening2, const double *restrict m, const double *restrict x,
           const double *restrict y, const double *restrict z, double *restrict ax,
           double *restrict ay, double *restrict az) {
    for (int i = 0; i < n; i++) {
        double sx = 0, sy = 0, sz = 0;
        for (int j = 0; j < i; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            double squared = dx * dx + dy * dy + dz * dz + softening2;
            double cube = 1 / (squared * sqrt(squared)), pull = m[j] * cube, push = m[i] * cube;
            sx += pull * dx, sy += pull * dy, sz += pull * dz;
            ax[j] -= push * dx, ay[j] -= push * dy, az[j] -= push * dz;
        }
        ax[i] = sx, ay[i] = sy, az[i] = sz;
    }
}
