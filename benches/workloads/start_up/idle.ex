# Its time on OTP is the start-up that is taken off that of a program in Elixir.
defmodule Idle do
  @spec main([String.t()]) :: :ok
  def main(_), do: IO.puts("hello")
end
