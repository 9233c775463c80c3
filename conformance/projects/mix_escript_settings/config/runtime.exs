import Config

defmodule Dial.Numbers do
  def double(number), do: 2 * number
end

:dial |> config(piped: Dial.Numbers.double(2))
Enum.each([nested: [b: config_env()]], &config(:dial, [&1]))
