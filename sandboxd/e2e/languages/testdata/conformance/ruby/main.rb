def numbers(from = $stdin) = from.gets.split.map(&:to_i)
def depth(n) = n.zero? ? 0 : depth(n - 1) + 1
def recurse = puts(depth(numbers[0]))

def five
  puts 5
  $stdout.flush
end

# join would raise the thread's error again.
def in_thread(&work)
  thread = Thread.new(&work)
  Thread.pass while thread.alive?
end

case ARGV.shift
when "flood"
  print "1234567\n" * numbers[0]
  $stdout.flush
  exit!(0)
when "sum" then puts gets.to_i.times.sum { gets.to_i }
when "reopen"
  line = File.open("/dev/stdin", &:gets)
  2.times { File.write("/dev/stdout", line) }
when "recurse" then recurse
when "recurse_thread" then Thread.new { recurse }.join
when "churn"
  chain = nil
  numbers[0].times { |i| chain = [i, i % 10_000 == 0 ? nil : chain] }
  puts chain[0] + 1
when "files" then File.write("output.txt", File.open("input.txt") { numbers(_1).sum })
when "update" then puts File.open("input.txt", "r+") { numbers(_1).sum }
when "thread_error" then in_thread { five; puts 1 / 0 }
when "thread_memory" then in_thread { five; puts Array.new(1 << 37, 1).size }
when "caught"
  begin
    five
    puts 1 / 0
  rescue ZeroDivisionError => e
    warn e.full_message
  end
when "garbage"
  live, more = numbers
  ring = []
  ((live + more) * 64).times { |i| ring[i % (live * 64)] = Array.new(2040, i) }
  puts "ok"
when "array" then puts Array.new(numbers[0] << 17, "ok").last
end
