program main
  integer :: n
  do
    read *, n
  end do
end program
