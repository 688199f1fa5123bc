fs = require "fs"
{Worker, workerData} = require "worker_threads"

numbers = (file) -> (Number word for word in fs.readFileSync(file, "utf8").trim().split /\s+/)
total = (list) -> list.reduce (a, b) -> a + b
depth = (n) -> if n then depth(n - 1) + 1 else 0
inWorker = (program) -> new Worker __filename, workerData: program, resourceLimits: stackSizeMb: 256

switch workerData ? process.argv[2]
  when "flood"
    console.log "1234567\n".repeat numbers(0)[0]
    process.exit 0
  when "sum" then console.log total numbers(0)[1..]
  when "reopen"
    line = fs.readFileSync "/dev/stdin"
    fs.writeFileSync "/dev/stdout", line for [1..2]
  when "recurse" then console.log depth numbers(0)[0]
  when "recurse_thread" then inWorker "recurse"
  when "churn"
    chain = {value, next: value % 10000 and chain} for value in [1..numbers(0)[0]]
    console.log chain.value
  when "files" then fs.writeFileSync "output.txt", "#{total numbers 'input.txt'}\n"
  when "update" then console.log total numbers fs.openSync "input.txt", "r+"
  when "thread_error" then inWorker "fail"
  when "thread_memory" then inWorker "exhaust"
  when "fail"
    fs.writeSync 1, "5\n"
    throw new Error "six"
  when "exhaust"
    fs.writeSync 1, "5\n"
    console.log new ArrayBuffer 2 ** 40
  when "caught"
    try JSON.parse "{" catch error then console.error error
    console.log 5
  when "garbage"
    [live, more] = numbers 0
    ring = new Array live * 64
    ring[i % ring.length] = new Array(2048).fill i for i in [0...(live + more) * 64]
    console.log "ok"
  when "array"
    new Int32Array(numbers(0)[0] << 18).fill 1
    console.log "ok"
