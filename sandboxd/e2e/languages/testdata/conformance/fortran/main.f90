program main
  implicit none
  type node
    type(node), pointer :: next => null()
  end type
  type(node), pointer :: head => null(), old
  character(80) :: name, line
  integer :: n, i, a, b, status
  integer(8) :: total

  call get_command_argument(1, name)
  select case (name)
  case ('flood')
    read *, n
    do i = 1, n
      print '(i0)', 1234567
    end do
    call exit(0)
  case ('sum')
    read *, n
    total = 0
    do i = 1, n
      read *, a
      total = total + a
    end do
    print '(i0)', total
  case ('reopen')
    open (10, file='/dev/stdin')
    read (10, '(a)') line
    do i = 1, 2
      open (11, file='/dev/stdout')
      write (11, '(a)') trim(line)
      close (11)
    end do
  case ('recurse')
    read *, n
    print '(i0)', depth(n)
  case ('churn')
    read *, n
    do i = 1, n
      old => head
      allocate (head)
      head%next => old
      do while (mod(i, 10000) == 0 .and. associated(head))
        old => head
        head => head%next
        deallocate (old)
      end do
    end do
    print '(i0)', n
  case ('files')
    open (10, file='input.txt')
    open (11, file='output.txt')
    read (10, *) a, b
    write (11, '(i0)') a + b
  case ('update')
    open (10, file='input.txt', action='readwrite')
    read (10, *) a, b
    print '(i0)', a + b
  case ('caught')
    read (name, *, iostat=status, iomsg=line) a
    if (status /= 0) write (0, *) line
    print '(i0)', 5
  end select

contains

  recursive integer function depth(n) result(reached)
    integer, intent(in) :: n
    integer, volatile :: step
    step = 1
    reached = 0
    if (n == 0) return
    reached = depth(n - 1)
    reached = reached + step
  end function
end program
