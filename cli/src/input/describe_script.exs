# Run by Elixir after `elixir_starter.exs`. Compiles the file that `JOIST_SOURCE` names, and writes
# the facts that `describe_mix.exs` writes for a project.
defmodule Joist.Script do
  @moduledoc """
  The modules that a file defines before it does anything else are compiled as in a project. The
  rest of it becomes `main/1`, and runs when the program does.
  """

  @main :joist_script
  @definitions [:defmodule, :defprotocol, :defimpl]
  @directives [:alias, :import, :require]

  @doc "Gives the file's modules with their bytecode."
  @spec compile(Path.t()) :: [{module(), binary()}]
  def compile(file) do
    text = File.read!(file)
    forms = text |> Code.string_to_quoted!(file: file) |> forms()
    {leading, rest} = Enum.split_while(forms, &(kind(&1) in (@definitions ++ @directives)))
    body = block(Enum.filter(leading, &(kind(&1) in @directives)) ++ rest)
    modules = Code.compile_quoted(block(leading), file)
    is_script? = Path.extname(file) == ".exs" and with_main(modules) == []
    if rest != [] or is_script?, do: modules ++ main(body, file), else: modules
  catch
    kind, reason -> refuse(Exception.format_banner(kind, reason, __STACKTRACE__))
  end

  @doc "The module whose `main/1` runs."
  @spec choose_main([{module(), binary()}], Path.t()) :: module()
  def choose_main(modules, file) do
    case with_main(modules) do
      [only] -> only
      [] -> refuse("#{file} defines no main/1; name the function to run with --main")
      several -> if @main in several, do: @main, else: refuse(ambiguity(several, file))
    end
  end

  defp with_main(modules),
    do: for({module, _} <- modules, function_exported?(module, :main, 1), do: module)

  defp ambiguity(modules, file),
    do: "#{file} defines main/1 in #{inspect(modules)}; choose one with --main"

  defp refuse(message) do
    IO.puts(:stderr, message)
    System.halt(1)
  end

  defp main(body, file) do
    # In a function these would mean something else than they do at the top of a file.
    is_for_top? = &(kind(&1) in [:__MODULE__, :__ENV__ | @definitions])

    function =
      if Enum.any?(Macro.prewalker(body), is_for_top?) do
        quote do
          def main(_), do: Code.compile_quoted(unquote(Macro.escape(body)), unquote(file))
          # The build carries the applications of the modules that it sees named.
          def named, do: unquote(named_modules(body))
        end
      else
        quote(do: def(main(_), do: unquote(body)))
      end

    {:module, @main, bytecode, _} = Module.create(@main, function, file: file, line: 1)
    [{@main, bytecode}]
  end

  defp named_modules(body) do
    for {:__aliases__, _, [first | _] = parts} when is_atom(first) <- Macro.prewalker(body),
        uniq: true,
        do: Module.concat(parts)
  end

  defp forms({:__block__, _, forms}), do: forms
  defp forms(form), do: [form]

  defp block(forms), do: {:__block__, [], forms}

  defp kind({name, _, _}), do: name
  defp kind(_), do: nil
end

file = System.fetch_env!("JOIST_SOURCE")
modules = Joist.Script.compile(file)
ebin = Path.join(__DIR__, "ebin")
File.mkdir_p!(ebin)

for {{_, bytecode}, number} <- Enum.with_index(modules),
    do: File.write!(Path.join(ebin, "#{number}.beam"), bytecode)

chooses_main? = System.get_env("JOIST_CHOOSES_MAIN") == "true"
main = if chooses_main?, do: Joist.Script.choose_main(modules, file)
{main, starter} = Joist.Starter.compile(main, nil)

facts = [
  name: Path.rootname(Path.basename(file)),
  main: List.wrap(main),
  starter: starter,
  start: [:elixir, :logger],
  own: [ebin],
  libraries: Joist.Starter.elixir_libraries()
]

File.write!(Path.join(__DIR__, "facts.term"), :erlang.term_to_binary(facts))
