! Приветствие, 问候
program text
  character(80) :: line
  ! COMMENT
  read '(a)', line
  print '(a)', 'héllo, 世界: ' // trim(line)
end program
