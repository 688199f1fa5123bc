number() = parse(Int, readline())
numbers(from) = parse.(Int, split(readline(from)))
depth(n) = n == 0 ? 0 : depth(n - 1) + 1
five() = (println(5); flush(stdout))
in_task(start) = wait(schedule(Task(start, 256 << 20)))

flood() = (print("1234567\n"^number()); flush(stdout); ccall(:_exit, Cvoid, (Cint,), 0))
add() = println(sum(_ -> number(), 1:number()))
recurse() = println(depth(number()))
recurse_thread() = in_task(recurse)
files() = write("output.txt", string(sum(numbers("input.txt"))))
update() = println(sum(numbers(open("input.txt", "r+"))))
thread_error() = in_task(() -> (five(); error("six")))
thread_memory() = in_task(() -> (five(); println(sum(ones(UInt8, 1 << 40)))))
array() = ones(UInt8, numbers(stdin)[1] << 20)[end] == 1 && println("ok")

function reopen()
    line = readline("/dev/stdin", keep = true)
    foreach(_ -> write("/dev/stdout", line), 1:2)
end

function churn()
    chain = []
    for i in 1:number()
        chain = Any[i, i % 10000 == 0 ? nothing : chain]
    end
    println(chain[1])
end

function caught()
    try
        error("six")
    catch failure
        showerror(stderr, failure)
    end
    five()
end

function garbage()
    live, more = 64 * numbers(stdin)
    ring = fill(UInt8[], live)
    for i in 1:live+more
        ring[mod1(i, live)] = ones(UInt8, 16384)
    end
    println("ok")
end

getfield(Main, ARGS[1] == "sum" ? :add : Symbol(ARGS[1]))()
