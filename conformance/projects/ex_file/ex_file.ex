defmodule Words do
  def count(words), do: words |> Enum.frequencies() |> Enum.sort()
end

defmodule Tally do
  def main(arguments), do: IO.inspect(Words.count(arguments))
end
