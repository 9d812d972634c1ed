! waves PLANTED TIMES VARIANT: under `slow`, that subroutine does its work so many times.
module stages
  use mpi
  implicit none
  integer, parameter :: n = 20000
  real(8) :: u(n), v(n), w(n)
contains
  subroutine advect()
    integer :: sweep, i
    do sweep = 1, 20
      do i = 2, n - 1
        v(i) = (u(i - 1) + u(i + 1) + v(i - 1)) / 3
      end do
    end do
  end subroutine

  subroutine viscosity(times)
    integer :: times, again
    do again = 1, times
      w = exp(-abs(v)) * sin(u + 0 * w)
    end do
  end subroutine

  subroutine boundary(times)
    integer :: times, again, i
    do again = 1, 2 * times
      do i = 2, n
        w(i) = sqrt(abs(w(i - 1)) * 0 + abs(v(i)))
      end do
    end do
  end subroutine

  subroutine gather(times, total)
    integer :: times, again, status
    real(8) :: total, everyones(n)
    do again = 1, 4 * times
      call mpi_allreduce(w, everyones, n, mpi_double_precision, mpi_sum, mpi_comm_world, status)
    end do
    total = total + everyones(n / 2)
  end subroutine
end module

program waves
  use stages
  implicit none
  character(32) :: planted, count, variant
  integer :: times, step, rank, status, i
  real(8) :: total = 0, started
  call get_command_argument(1, planted)
  call get_command_argument(2, count)
  call get_command_argument(3, variant)
  read (count, *) times
  if (variant /= "slow") planted = ""
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  u = [(mod(i, 101) / 101d0, i = 1, n)]
  v = 0
  w = 0
  started = mpi_wtime()
  do step = 1, 60
    call advect()
    call viscosity(merge(times, 1, planted == "viscosity"))
    call boundary(merge(times, 1, planted == "boundary" .and. rank == 0))
    call gather(merge(times, 1, planted == "gather"), total)
  end do
  if (rank == 0) print *, "solve =", mpi_wtime() - started, "total =", total
  call mpi_finalize(status)
end program
