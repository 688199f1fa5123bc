program main
  integer, allocatable, volatile :: block(:)
  allocate(block(2_8**48))
end program
