! Spreads heat over a plate, with allocatable arrays and the run-time library's own routines.
program heat
  implicit none
  integer, parameter :: n = 200
  real(8), allocatable :: plate(:, :)
  integer :: step

  allocate (plate(n, n), source=0d0)
  plate(1, :) = 100
  do step = 1, 1000
    plate(2:n - 1, 2:n - 1) = (plate(:n - 2, 2:n - 1) + plate(3:, 2:n - 1) &
                               + plate(2:n - 1, :n - 2) + plate(2:n - 1, 3:))/4
  end do
  print *, sum(plate), maxval(matmul(plate, transpose(plate)))
end program heat
