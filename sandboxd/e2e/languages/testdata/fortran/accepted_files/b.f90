module numbers
  integer :: five = 5
end module
