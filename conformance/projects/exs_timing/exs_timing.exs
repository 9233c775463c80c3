# A module's body runs when the script does, wherever in it the module stands.
IO.puts("first")

defmodule Plain do
  @factor 2 * 21
  def answer, do: @factor
end

defmodule Greeting do
  IO.puts("defining")
  @who System.get_env("WHO")
  def who, do: @who
end

IO.inspect({Plain.answer(), Greeting.who(), Path.type(__DIR__)})
IO.inspect(elem(Code.fetch_docs(Enum), 0))
