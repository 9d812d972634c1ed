! The integral of 4 / (1 + x^2) from 0 to 1, which is pi, over MPI ranks and OpenMP threads.
! Usage: integral INTERVALS
program integral
  use mpi
  use, intrinsic :: iso_fortran_env, only: int64, real64
  implicit none
  character(32) :: argument
  integer :: rank, ranks, provided, code
  integer(int64) :: intervals, i
  real(real64) :: width, own, total, started

  call mpi_init_thread(mpi_thread_funneled, provided, code)
  call mpi_comm_rank(mpi_comm_world, rank, code)
  call mpi_comm_size(mpi_comm_world, ranks, code)
  call get_command_argument(1, argument)
  read (argument, *) intervals
  width = 1.0_real64/intervals

  call mpi_barrier(mpi_comm_world, code)
  started = mpi_wtime()
  own = 0
  !$omp parallel do reduction(+:own)
  do i = rank, intervals - 1, ranks
    own = own + 4*width/(1 + ((i + 0.5_real64)*width)**2)
  end do
  call mpi_reduce(own, total, 1, mpi_double_precision, mpi_sum, 0, mpi_comm_world, code)
  if (rank == 0) then
    print '(a, i0)', 'ranks = ', ranks
    print '(a, d12.5)', 'seconds = ', mpi_wtime() - started
    print '(a, d23.16)', 'integral = ', total
  end if
  call mpi_finalize(code)
end program integral
