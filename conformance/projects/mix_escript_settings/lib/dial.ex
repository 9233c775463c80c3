defmodule Dial do
  Module.register_attribute(__MODULE__, :pattern, persist: true)
  @pattern ~r/a+/

  def main(_) do
    IO.inspect(Enum.sort(Application.get_all_env(:dial)))
    IO.inspect(Application.get_env(:no_such_application, :key))
  end
end
