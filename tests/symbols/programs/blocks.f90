! Prints "LABEL ADDRESS 0" for a module variable and for a part of a common block.
module shop
  integer :: stock(10)
end module

program blocks
  use shop
  real :: speeds(6)
  common /state/ steps, speeds, total
  speeds(1 + command_argument_count()) = steps
  print *, 'stock', loc(stock), 0
  print *, 'speeds', loc(speeds), 0
end program
