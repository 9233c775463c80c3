defmodule Till.Provider do
  def init(path), do: path

  def load(config, path) do
    motto = path |> Config.Provider.resolve_config_path!() |> File.read!() |> String.trim()
    Config.Reader.merge(config, till: [motto: motto])
  end
end

defmodule Till do
  def start(_, _) do
    IO.inspect(Enum.sort(Application.get_all_env(:till)), width: 200)
    IO.puts("node: #{node()}")
    if System.get_env("TILL_ONCE"), do: System.halt(0)
    File.write!("started", "")
    Supervisor.start_link([], strategy: :one_for_one)
  end

  def stop(_), do: IO.puts("stopped")
end
