/* A stand-in for libcuda.so.1 with two devices of 1 GB, after NVIDIA's driver API reference.

   `launch` returns at once, and keeps its device busy. The memory that each process holds is a
   file in the folder `held`, so that all processes see it. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { NOT_STARTED = 3, NO_CONTEXT = 201, ILLEGAL_ADDRESS = 700, MEMORY = 1000000000 };
typedef struct { int device, is_active, failure; double busy_until; } Context;
static Context contexts[] = {{0}, {1}, {0}}; /* Two primary ones, and one as PyCUDA makes it. */
static Context *stack[8];
static int depth, is_started, waits;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

int cuInit(int flags) { is_started = 1; return 0; }
int cuDeviceGetCount(int *count) { return is_started ? (*count = 2, 0) : NOT_STARTED; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Stand-in %d", device); return 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *is_active) { *is_active = contexts[device].is_active; return 0; }
int cuDevicePrimaryCtxRetain(Context **context, int device) { (*context = contexts + device)->is_active = 1; return 0; }
int cuCtxGetCurrent(Context **context) { return is_started ? (*context = stack[depth], 0) : NOT_STARTED; }
int cuCtxPushCurrent_v2(Context *context) { stack[++depth] = context; return 0; }
int cuCtxPopCurrent_v2(Context **context) { *context = stack[depth--]; return 0; }
int cuCtxGetDevice(int *device) { return stack[depth] ? (*device = stack[depth]->device, 0) : NO_CONTEXT; }
int cuGetErrorName(int code, const char **name) { *name = code == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL; return 0; }

int cuCtxSynchronize(void) {
    if (!stack[depth]) return NO_CONTEXT;
    waits++;
    while (now() < stack[depth]->busy_until) usleep(100);
    return stack[depth]->failure;
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
    if (!stack[depth]) return NO_CONTEXT;
    *free = *total = MEMORY;
    DIR *folder = opendir("held");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int process, device, megabytes;
        if (sscanf(entry->d_name, "%d-%d-%d", &process, &device, &megabytes) == 3)
            if (device == stack[depth]->device && !kill(process, 0)) *free -= megabytes * 1000000L;
    }
    if (folder) closedir(folder);
    return 0;
}

/* What a library would do for the study. */
void use(int context, int as_current) {
    is_started = contexts[context].is_active = 1;
    if (as_current) stack[0] = contexts + context;
}
void launch(int context, int milliseconds) {
    double *until = &contexts[context].busy_until;
    while (*until > now() + 0.06) usleep(100); /* The queue is full. */
    *until = (*until > now() ? *until : now()) + milliseconds * 1e-3;
}
void fail(int context) { contexts[context].failure = ILLEGAL_ADDRESS; }
int is_busy(int context) { return now() < contexts[context].busy_until; }
int is_active(int context) { return contexts[context].is_active; }
int count_of_waits(void) { return waits; }

/* What benchmarks/gpu_kernels/waits.py calls. An event holds the time at which the work ends. */
int cuMemAlloc_v2(void **memory, size_t bytes) { return 0; }
int cuMemsetD32Async(void *memory, int value, size_t words, void *stream) { launch(0, 1); return 0; }
int cuEventCreate(double **event, int flags) { *event = malloc(sizeof **event); return 0; }
int cuEventRecord(double *event, void *stream) { launch(0, 0); *event = contexts->busy_until; return 0; }
int cuEventSynchronize(double *event) { return cuCtxSynchronize(); }
int cuEventElapsedTime(float *milliseconds, double *start, double *end) { *milliseconds = (*end - *start) * 1e3; return 0; }

/* The same file also stands in for libnvidia-ml.so.1, which lists the processes of a device. */
typedef struct { unsigned process; unsigned long long bytes; unsigned instances[2]; } Process;
int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Context **device) { *device = contexts + index; return 0; }
int nvmlDeviceGetComputeRunningProcesses_v3(Context *wanted, unsigned *count, Process *processes) {
    DIR *folder = opendir("held");
    *count = 0;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int process, device, megabytes;
        if (sscanf(entry->d_name, "%d-%d-%d", &process, &device, &megabytes) == 3)
            if (device == wanted->device) processes[(*count)++] = (Process){process, megabytes * 1000000L};
    }
    if (folder) closedir(folder);
    return 0;
}
