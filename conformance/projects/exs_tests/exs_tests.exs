# The tests are compiled, and run, when the program is.
ExUnit.start(seed: 0, autorun: false, formatters: [])

defmodule ArithmeticTest do
  use ExUnit.Case

  test "passes", do: assert(Enum.sum(1..4) == 10)
  test "fails", do: assert(Enum.sum(1..4) == 11)
end

%{total: total, failures: failures} = ExUnit.run()
IO.puts("#{total} tests, #{failures} failure")
