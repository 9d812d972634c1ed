/* Heat on a square plate, by explicit steps. Replace it with your own program.
   Usage: heat SIDE STEPS */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: heat SIDE STEPS\n");
        return 2;
    }
    const long n = atol(argv[1]), steps = atol(argv[2]);
    const double angle = M_PI / (n - 1), rate = 0.2;
    double *now = calloc(n * n, sizeof *now), *next = calloc(n * n, sizeof *next);
    for (long i = 1; i < n - 1; i++)
        for (long j = 1; j < n - 1; j++)
            now[i * n + j] = next[i * n + j] = sin(angle * i) * sin(angle * j);

    const double started = omp_get_wtime();
    for (long step = 0; step < steps; step++) {
#pragma omp parallel for
        for (long i = 1; i < n - 1; i++)
            for (long at = i * n + 1; at < (i + 1) * n - 1; at++) {
                const double around = now[at - n] + now[at + n] + now[at - 1] + now[at + 1];
                next[at] = now[at] + rate * (around - 4 * now[at]);
            }
        double *before = now;
        now = next;
        next = before;
    }
    const double seconds = omp_get_wtime() - started;

    /* This starting shape keeps its form, and shrinks by the same factor in every step. */
    const double left = pow(1 - 4 * rate * (1 - cos(angle)), steps);
    double residual = 0, heat = 0;
    for (long i = 1; i < n - 1; i++)
        for (long j = 1; j < n - 1; j++) {
            residual = fmax(residual, fabs(now[i * n + j] - left * sin(angle * i) * sin(angle * j)));
            heat += now[i * n + j];
        }
    printf("solved in %.4f ms\nresidual = %.3e\nheat = %.15e\n", 1e3 * seconds, residual, heat);
    return 0;
}
