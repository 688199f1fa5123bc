program main
  use numbers
  print *, five
end program
