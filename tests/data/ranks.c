/* Prints how many ranks have joined. With a number, each then sleeps for that long. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("size = %d\n", size);
    if (atoi(argv[1])) execlp("sleep", "sleep", argv[1], NULL);
    return MPI_Finalize();
}
