defmodule Stock do
  @moduledoc "An application whose one server holds the items."
  use Application

  @impl true
  def start(_type, _arguments), do: Supervisor.start_link([Stock.Shelf], strategy: :one_for_one)
end

defmodule Stock.Item do
  @moduledoc "A struct that implements a protocol."
  defstruct [:name, :price]

  @type t :: %__MODULE__{name: String.t(), price: non_neg_integer()}

  defimpl String.Chars do
    def to_string(item), do: "#{item.name}: #{item.price} #{Application.get_env(:stock, :currency)}"
  end
end

defmodule Stock.Shelf do
  @moduledoc "The items, cheapest first."
  use GenServer

  @spec start_link([]) :: GenServer.on_start()
  def start_link([]), do: GenServer.start_link(__MODULE__, [], name: __MODULE__)

  @impl true
  def init(items), do: {:ok, items}

  @impl true
  def handle_call({:add, item}, _from, items), do: {:reply, :ok, [item | items]}
  def handle_call(:list, _from, items), do: {:reply, Enum.sort_by(items, & &1.price), items}
end

defmodule Stock.CLI do
  @moduledoc "Takes arguments such as `tea=3`, and lists them."
  require Logger

  @spec main([String.t()]) :: :ok
  def main(arguments) do
    arguments |> Enum.map(&Task.async(fn -> add(&1) end)) |> Task.await_many()
    Logger.flush()
    items = GenServer.call(Stock.Shelf, :list)
    Enum.each(items, &IO.puts/1)
    IO.puts(inspect(List.first(items)))
  end

  defp add(argument) do
    case Regex.run(~r/^(\w+)=(\d+)$/, argument, capture: :all_but_first) do
      [name, price] ->
        item = %Stock.Item{name: String.capitalize(name), price: String.to_integer(price)}
        GenServer.call(Stock.Shelf, {:add, item})

      nil ->
        Logger.warning("skipped #{inspect(argument)}")
    end
  end
end
