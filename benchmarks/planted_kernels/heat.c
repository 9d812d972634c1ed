/* heat PLANTED TIMES VARIANT: under `slow`, that function does its work so many times. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 400, STEPS = 10 };
static double u[N][N], v[N][N], row[8 * N];

static void diffuse(void) {
    for (int sweep = 0; sweep < 20; sweep++) {
#pragma omp parallel for
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / (4 + u[i][j]);
    }
}

static void react(int times) {
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int again = 0; again < times; again++)
            for (int j = 0; j < N; j += 2) u[i][j] = exp(-v[i][j]);
}

static double norm(int times) {
    volatile double total = 0;
    while (times--) {
        total = 0;
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++) total += u[i][j] * u[i][j];
    }
    return total;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(int times) {
    while (times--) {
        memcpy(row, u[N / 2], sizeof row);
        qsort(row, 8 * N, sizeof *row, ascending);
    }
    return row[N];
}

static void save(int times) {
    char text[32];
    while (times--)
        for (int i = 0; i < 4 * N; i++) snprintf(text, sizeof text, "%.12g", u[i % N][i / N]);
}

#define TIMES(name) (!strcmp(argv[3], "slow") && !strcmp(argv[1], #name) ? atoi(argv[2]) : 1)

int main(int argc, char **argv) {
    double total = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) u[i][j] = (i * 31 + j * 17) % 101 / 101.0;
    for (int step = 0; step < STEPS; step++) {
        diffuse();
        react(TIMES(react));
        total += norm(TIMES(norm));
        total += quantile(TIMES(quantile));
        save(TIMES(save));
    }
    printf("total = %.12g\n", total);
}
