defmodule Joist.Starter do
  @moduledoc """
  Compiles the module that starts an Elixir program as Mix's own escript would.

  An escript evaluates the text of `runtime.exs`, which takes Elixir's whole compiler. Here that
  text becomes a function, `prepare/0`, which runs before any application starts.
  """

  @starter :joist_mix

  @doc "Gives the module whose `main/1` is to run, if any, and the starter's bytecode."
  @spec compile(module() | nil, Path.t() | nil) :: {module() | nil, binary()}
  def compile(main, runtime) do
    quoted =
      quote do
        defmodule unquote(@starter) do
          unquote(settings(runtime))
          unquote(entry(main))
        end
      end

    [{@starter, bytecode}] = Code.compile_quoted(quoted, Path.relative_to_cwd(runtime || "nofile"))
    {main && @starter, bytecode}
  end

  defp entry(nil), do: nil

  defp entry(main) do
    if not (Code.ensure_loaded?(main) and function_exported?(main, :main, 1)) do
      Mix.raise("the escript's main_module, #{inspect(main)}, has no main/1")
    end

    quote do
      def main(arguments), do: Kernel.CLI.run(fn _ -> unquote(main).main(arguments) end)
    end
  end

  defp settings(runtime) do
    quote do
      def prepare do
        {:ok, _} = Application.ensure_all_started(:elixir)
        [_program | arguments] = :init.get_plain_arguments()
        System.argv(Enum.map(arguments, &List.to_string/1))
        unquote(if runtime && File.regular?(runtime), do: script(runtime))
        :ok
      catch
        kind, reason ->
          IO.write(:stderr, Exception.format(kind, reason, __STACKTRACE__))
          System.halt(1)
      end
    end
  end

  # `Config` works only inside its reader, so each use of it is replaced by what it would do.
  defp script(runtime) do
    text = File.read!(runtime)
    body = text |> Code.string_to_quoted!(file: runtime) |> Macro.postwalk(&without_config/1)

    quote do
      built_in = unquote(Macro.escape(compile_time_settings()))
      Process.put(unquote(@starter), [])
      unquote(body)
      settings = Config.Reader.merge(built_in, Process.delete(unquote(@starter)))
      Application.put_all_env(settings, persistent: true)
    end
  end

  defp without_config({:import, _, [{:__aliases__, _, [:Config]} | _]}), do: nil

  defp without_config({{:., _, [{:__aliases__, _, [:Config]}, name]}, place, arguments}),
    do: without_config({name, place, arguments})

  defp without_config({:config_env, _, []}), do: Mix.env()
  defp without_config({:config_target, _, []}), do: Mix.target()

  defp without_config({:read_config, _, [application]}),
    do: quote(do: Process.get(unquote(@starter))[unquote(application)])

  defp without_config({:config, place, [application, key, value]}),
    do: without_config({:config, place, [application, [{key, value}]]})

  defp without_config({:config, _, [application, settings]}) do
    quote do
      added = [{unquote(application), unquote(settings)}]
      Process.put(unquote(@starter), Config.Reader.merge(Process.get(unquote(@starter)), added))
    end
  end

  defp without_config(other), do: other

  @doc "The `ebin` folders of the applications that come with Elixir."
  @spec elixir_libraries() :: [Path.t()]
  def elixir_libraries do
    Path.wildcard(Path.join(Path.dirname(Path.expand(:code.lib_dir(:elixir))), "*/ebin"))
  end

  @doc "What `config.exs` and the files that it imports set."
  @spec compile_time_settings() :: keyword()
  def compile_time_settings do
    file = Mix.Project.config()[:config_path]
    options = [env: Mix.env(), target: Mix.target()]
    if File.exists?(file), do: Config.Reader.read!(file, options), else: []
  end
end
