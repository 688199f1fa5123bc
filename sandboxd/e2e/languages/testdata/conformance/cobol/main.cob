identification division.
program-id. programs.
environment division.
input-output section.
file-control.
    select source-file assign to source-name organization line sequential.
    select target-file assign to target-name organization line sequential.
    select record-file assign to source-name organization sequential.
data division.
file section.
fd record-file.
01 record-line.
    02 record-a pic 9.
    02 filler pic x.
    02 record-b pic 9.
    02 filler pic x.
fd source-file.
01 source-line pic x(80).
fd target-file.
01 target-line pic x(80).
working-storage section.
01 chosen pic x(20).
01 source-name pic x(20) value "input.txt".
01 target-name pic x(20) value "output.txt".
01 a pic x(20).
01 b pic x(20).
01 n binary-long.
01 total binary-long value 0.
01 shown pic z(9)9.
01 ring.
    02 slot usage pointer occurs 10000.
01 i binary-long.
procedure division.
    accept chosen from argument-value
    evaluate chosen
    when "flood"
        perform read-n
        perform n times display "1234567" end-perform
        stop run
    when "sum"
        perform read-n
        perform n times
            accept a
            add function numval(a) to total
        end-perform
        perform show-total
    when "reopen"
        move "/dev/stdin" to source-name
        move "/dev/stdout" to target-name
        open input source-file
        read source-file
        perform 2 times
            open output target-file
            write target-line from source-line
            close target-file
        end-perform
    when "recurse"
        perform read-n
        call "depth" using n total
        perform show-total
    when "churn"
        perform read-n
        perform varying total from 0 by 1 until total = n
            allocate 32 characters returning slot(1)
            free slot(1)
        end-perform
        perform show-total
    when "files"
        open input source-file output target-file
        perform add-line
        write target-line from function trim(shown)
        close target-file
    when "update"
        open i-o record-file
        read record-file
        compute total = record-a + record-b
        close record-file
        perform show-total
    when "caught"
        call "absent" on exception display "no such program" upon syserr end-call
        display "5"
    end-evaluate
    goback.
read-n.
    accept a
    move function numval(a) to n.
add-line.
    read source-file
    unstring source-line delimited by space into a b
    compute total shown = function numval(a) + function numval(b)
    close source-file.
show-total.
    move total to shown
    display function trim(shown).
end program programs.

identification division.
program-id. depth recursive.
data division.
linkage section.
01 n binary-long.
01 reached binary-long.
procedure division using n reached.
    if n > 0
        subtract 1 from n
        call "depth" using n reached
        add 1 to reached
    end-if
    goback.
end program depth.
