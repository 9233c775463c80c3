defmodule Joist.Starter do
  @moduledoc """
  Compiles the module that starts an Elixir program as Mix's own escript would.

  Its `prepare/0` runs before any application starts, and has Elixir evaluate `runtime.exs`.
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
        unquote(if runtime, do: script(runtime))
        :ok
      catch
        kind, reason ->
          IO.write(:stderr, Exception.format(kind, reason, __STACKTRACE__))
          System.halt(1)
      end
    end
  end

  # The settings of `config.exs` are in place by then, and a keyword list merges with its own.
  defp script(runtime) do
    options = [env: Mix.env(), target: Mix.target(), imports: :disabled]
    [file, text] = [Path.relative_to_cwd(runtime), File.read!(runtime)]

    quote do
      added = Config.Reader.eval!(unquote(file), unquote(text), unquote(options))

      present =
        for {name, settings} <- added do
          {name, Keyword.take(Application.get_all_env(name), Keyword.keys(settings))}
        end

      Application.put_all_env(Config.Reader.merge(present, added), persistent: true)
    end
  end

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
