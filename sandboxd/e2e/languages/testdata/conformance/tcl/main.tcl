proc flood {} {
  puts -nonewline [string repeat "1234567\n" [gets stdin]]
  exit 0
}

proc sum {} {
  for {set n [gets stdin]} {$n > 0} {incr n -1} { incr sum [gets stdin] }
  puts $sum
}

proc reopen {} {
  set line [gets [open /dev/stdin]]
  foreach _ {1 2} {
    set out [open /dev/stdout w]
    puts $out $line
    close $out
  }
}

proc depth {n} { expr {$n ? [depth [expr {$n - 1}]] + 1 : 0} }
proc recurse {} { puts [depth [gets stdin]] }

proc churn {} {
  gets stdin n
  for {set i 1} {$i <= $n} {incr i} {
    if {$i % 10000} { lappend live [list $i] } else { set live {} }
  }
  puts $n
}

proc total {channel} { tcl::mathop::+ {*}[gets $channel] }

proc files {} {
  set out [open output.txt w]
  puts $out [total [open input.txt]]
  close $out
}

proc update {} { puts [total [open input.txt r+]] }

proc caught {} {
  if {[catch {error six}]} { puts stderr $::errorInfo }
  puts 5
}

[lindex $argv 0]
