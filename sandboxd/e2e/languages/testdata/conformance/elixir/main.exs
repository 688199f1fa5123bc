defmodule Programs do
  def run("flood") do
    IO.write(String.duplicate("1234567\n", number()))
    System.halt(0)
  end

  def run("sum") do
    number()
    IO.read(:eof) |> String.splitter("\n", trim: true) |> Stream.map(&String.to_integer/1) |> Enum.sum() |> IO.puts()
  end

  def run("reopen") do
    line = IO.read(File.open!("/dev/stdin"), :line)
    for _ <- 1..2, do: File.write!("/dev/stdout", line)
  end

  def run("recurse"), do: IO.puts(depth(number()))
  def run("recurse_thread"), do: in_process(fn -> run("recurse") end)

  def run("churn") do
    1..number() |> Enum.reduce([], &[&1 | if(rem(&1, 10000) == 0, do: [], else: &2)]) |> hd() |> IO.puts()
  end

  def run("files"), do: File.write!("output.txt", "#{Enum.sum(numbers(File.open!("input.txt")))}")
  def run("update"), do: IO.puts(Enum.sum(numbers(File.open!("input.txt", [:read, :write]))))
  def run("thread_error"), do: in_process(fn -> IO.puts(5); raise "six" end)
  def run("thread_memory"), do: in_process(fn -> IO.puts(5); IO.puts(String.duplicate("x", Integer.pow(2, 40))) end)

  def run("caught") do
    raise "six"
  rescue
    error ->
      IO.puts(:stderr, Exception.format(:error, error, __STACKTRACE__))
      IO.puts(5)
  end

  def run("garbage") do
    [live, more] = numbers(:stdio)
    row = String.duplicate("x", 16384)
    Enum.each(1..((live + more) * 64), &Process.put(rem(&1, live * 64), :binary.copy(row)))
    IO.puts("ok")
  end

  def run("array") do
    Process.put(:kept, "x" |> String.duplicate(1024) |> String.duplicate(hd(numbers(:stdio)) * 1024))
    IO.puts("ok")
  end

  defp numbers(device), do: device |> IO.read(:line) |> String.split() |> Enum.map(&String.to_integer/1)
  defp number, do: hd(numbers(:stdio))
  defp depth(0), do: 0
  defp depth(n), do: depth(n - 1) + 1

  defp in_process(start) do
    {_, monitor} = spawn_monitor(start)
    receive do: ({:DOWN, ^monitor, _, _, _} -> :ok)
  end
end

Programs.run(hd(System.argv()))
