class Node
  def initialize(@rest : Node?)
  end
end

def number
  read_line.to_i
end

def total(file)
  file.read_line.split.sum(&.to_i)
end

def depth(n) : String
  n == 0 ? "0" : (depth(n - 1).to_i + 1).to_s
end

def five
  puts 5
  STDOUT.flush
end

# Fibers are Crystal's threads.
def in_fiber(&start)
  fiber = spawn { start.call }
  until fiber.dead?
    Fiber.yield
  end
end

case ARGV[0]
when "flood"
  print "1234567\n" * number
  STDOUT.flush
  LibC._exit(0)
when "sum" then puts (1..number).sum { number }
when "reopen"
  line = File.open("/dev/stdin", &.read_line)
  2.times { File.write("/dev/stdout", line + "\n") }
when "recurse"        then puts depth(number)
when "recurse_thread" then in_fiber { puts depth(number) }
when "churn"
  chain = nil
  count = number
  count.times { |i| chain = Node.new(i % 10000 == 0 ? nil : chain) }
  puts count if chain
when "files"         then File.write("output.txt", total(File.open("input.txt")))
when "update"        then puts total(File.open("input.txt", "r+"))
when "thread_error"  then in_fiber { five; raise "six" }
when "thread_memory" then in_fiber { five; puts Array.new(Int32::MAX, 1_i64).sum }
when "caught"
  begin
    raise "six"
  rescue error
    error.inspect_with_backtrace(STDERR)
  end
  five
when "garbage"
  live, more = read_line.split.map { |word| word.to_i * 64 }
  ring = Array.new(live, Bytes.empty)
  (live + more).times { |i| ring[i % live] = Bytes.new(16300).tap { |row| row.to_unsafe.as(Void*).clear(16300) } }
  puts "ok" if ring.sample[0] == 0
when "array"
  puts "ok" if Bytes.new(read_line.split[0].to_i << 20, 1).sample == 1
end
