local programs = {}

function programs.flood()
  io.write(string.rep("1234567\n", io.read("n")))
  os.exit(0)
end

function programs.sum()
  local sum = 0
  for _ = 1, io.read("n") do sum = sum + io.read("n") end
  print(sum)
end

function programs.reopen()
  local line = io.open("/dev/stdin"):read("L")
  for _ = 1, 2 do io.open("/dev/stdout", "w"):write(line):close() end
end

local function depth(n) return n == 0 and 0 or depth(n - 1) + 1 end

function programs.recurse() print(depth(io.read("n"))) end

function programs.churn()
  local chain
  for i = 1, io.read("n") do chain = { i, i % 10000 ~= 0 and chain } end
  print(chain[1])
end

function programs.files()
  local a, b = io.open("input.txt"):read("n", "n")
  io.output("output.txt"):write(a + b, "\n")
end

function programs.update()
  local a, b = io.open("input.txt", "r+"):read("n", "n")
  print(a + b)
end

function programs.caught()
  io.stderr:write(select(2, xpcall(error, debug.traceback, "six")), "\n")
  print(5)
end

-- A table's cell takes 16 bytes.
local function filled(length)
  local cells = {}
  for i = 1, length do cells[i] = i end
  return cells
end

function programs.garbage()
  local live, more = io.read("n", "n")
  local ring, row = {}, filled(1024)
  for i = 0, (live + more) * 64 - 1 do ring[i % (live * 64) + 1] = { table.unpack(row) } end
  print("ok")
end

function programs.array() print(#filled(io.read("n") << 16) > 0 and "ok") end

programs[arg[1]]()
