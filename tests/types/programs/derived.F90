! Fortran's types and arrays. It prints what the compiler knows of them, as oracle.h describes.

! HEAP goes on the line after the one that allocates.
#define HEAP(kind, name, value) call heap(kind, name, loc(value), sizeof(value), __LINE__ - 1)
#define GLOBAL(kind, name, value) call global(kind, name, loc(value), sizeof(value))
#define FIELD(name, whole, part, text) call field(name, loc(part) - loc(whole), sizeof(part), text)

module oracle
  implicit none
  character(len=*), parameter :: row = '(a, 4(a, g0))'
  character, parameter :: tab = achar(9)
contains
  subroutine heap(kind, name, address, bytes, line)
    character(len=*) :: kind, name
    integer(8), value :: address, bytes
    integer, value :: line
    print row, kind, tab, name, tab, address, tab, bytes, tab, line
  end subroutine
  subroutine global(kind, name, address, bytes)
    character(len=*) :: kind, name
    integer(8), value :: address, bytes
    call heap(kind, name, address, bytes, 0)
  end subroutine
  subroutine field(name, offset, bytes, declaration)
    character(len=*) :: name, declaration
    integer(8), value :: offset, bytes
    print row, 'field', tab, name, tab, offset, tab, bytes, tab, declaration
  end subroutine
end module

module depot
  use oracle
  implicit none
  type item
    integer :: id
    logical :: sold
  end type
  type, extends(item) :: parcel
    type(parcel), pointer :: next
    character(len=13) :: label
    character(len=3) :: tags(4)
    real(8) :: memo(7)
    integer(2) :: grid(-2:4, 0:2, 3)
    integer(1) :: wide(200:300)
    complex(8) :: phase
    real, allocatable :: samples(:)
    integer(8) :: after_samples
    real, pointer :: window(:, :)
    integer(8) :: after_window
    class(item), pointer :: anything
    integer(8) :: last(1)
  end type
  type point
    real(8) :: x, y, z
  end type
  type cell
    integer :: count
    real :: mass(2)
  end type
  type probe
    real(8) :: depth
    integer(8) :: hits(4)
  end type
  type(point), allocatable :: points(:)
  type(cell) :: cells(0:9, 5)
  type(probe), allocatable :: kept(:)
  type(parcel), pointer :: first
  real(8), allocatable :: plane(:, :)
contains
  subroutine one_object()
    type(parcel), pointer :: p
    integer(8) :: start
    allocate(p)
    HEAP('object', 'parcel', p)
    p%id = 1
    p%next => p
    FIELD('item.sold', p, p%sold, 'logical(kind=4) :: item_sold')
    FIELD('label', p, p%label, 'character(len=13) :: label')
    FIELD('tags', p, p%tags, 'character(len=3) :: tags(4)')
    FIELD('memo', p, p%memo, 'real(kind=8) :: memo(7)')
    FIELD('grid', p, p%grid, 'integer(kind=2) :: grid(-2:4,0:2,3)')
    FIELD('wide', p, p%wide, 'integer(kind=1) :: wide(200:300)')
    FIELD('phase', p, p%phase, 'complex(kind=8) :: phase')
    FIELD('last', p, p%last, 'integer(kind=8) :: last(1)')
    ! A pointer or descriptor has no address of its own, but it fills the gap between its neighbours.
    start = loc(p%sold) + sizeof(p%sold)
    call field('next', start - loc(p), loc(p%label) - start, 'type(parcel), pointer :: next')
    start = loc(p%phase) + sizeof(p%phase)
    call field('samples', start - loc(p), loc(p%after_samples) - start, &
               'real(kind=4), allocatable :: samples(:)')
    start = loc(p%after_samples) + 8
    call field('window', start - loc(p), loc(p%after_window) - start, &
               'real(kind=4), pointer :: window(:,:)')
    start = loc(p%after_window) + 8
    call field('anything', start - loc(p), loc(p%last) - start, 'class(item), pointer :: anything')
    allocate(p%samples(50 + command_argument_count()))
    HEAP('array', 'real(kind=4)', p%samples(1))
    call fill(p%samples, size(p%samples))
    first => p
  end subroutine

  subroutine fill(values, n)
    integer :: n, i
    real :: values(n)
    do i = 1, n
      values(i) = real(i)
    end do
  end subroutine

  subroutine sound(probes)
    type(probe) :: probes(:)
    integer :: i
    do i = 1, size(probes)
      probes(i)%depth = i
    end do
  end subroutine

  subroutine arrays(n)
    integer :: n, i, j
    type(probe), allocatable :: probes(:)
    allocate(points(-5:n))
    HEAP('array', 'point', points(-5))
    FIELD('y', points(-5), points(-5)%y, 'real(kind=8) :: y')
    allocate(plane(n, n))
    HEAP('array', 'real(kind=8)', plane(1, 1))
    do i = 1, n
      points(i)%y = i
      do j = 1, n
        plane(j, i) = i + j
      end do
    end do
    allocate(probes(n))
    HEAP('array', 'probe', probes(1))
    FIELD('hits', probes(1), probes(1)%hits, 'integer(kind=8) :: hits(4)')
    call sound(probes)
    if (probes(n)%depth < 0) stop
    call move_alloc(probes, kept)
  end subroutine
end module

subroutine other_view()
  integer :: codes(6)
  common /mixed/ codes
  codes(1 + command_argument_count()) = 1
end subroutine

program derived
  use depot
  implicit none
  integer :: steps
  real(8) :: speeds(30)
  real :: levels(6)
  common /state/ steps, speeds
  common /mixed/ levels
  call one_object()
  call arrays(40 + command_argument_count())
  call other_view()
  ! gfortran gives no addresses for the common blocks of an inlined routine. Printing prevents that.
  if (steps < 0) print *, speeds, levels
  GLOBAL('global array', 'cell', cells(0, 1))
  FIELD('mass', cells(0, 1), cells(0, 1)%mass, 'real(kind=4) :: mass(2)')
  GLOBAL('global', 'integer(kind=4)', steps)
  GLOBAL('global array', 'real(kind=8)', speeds(1))
  GLOBAL('global unsure', 'common block', levels)
end program
