#!/usr/bin/env elixir
# Modules, then statements that use them, then a module that only exists once those have run.
defmodule Temperature do
  defstruct degrees: 0

  def parse(text), do: struct(__MODULE__, degrees: String.to_integer(text))
end

defimpl String.Chars, for: Temperature do
  def to_string(%{degrees: degrees}), do: "#{degrees} °C"
end

alias Temperature, as: T

readings = Enum.map(System.argv(), &T.parse/1)
IO.puts(Enum.join(readings, ", "))

defmodule Limits do
  @highest readings |> Enum.map(& &1.degrees) |> Enum.max()
  def highest, do: @highest
end

IO.inspect({Limits.highest(), __MODULE__})
System.at_exit(fn status -> IO.puts("leaving with #{status}") end)
exit({:shutdown, 3})
