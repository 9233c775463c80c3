# Run by Elixir after `elixir_starter.exs`. Compiles the file that `JOIST_SOURCE` names, and writes
# the facts that `describe_mix.exs` writes for a project.
defmodule Joist.Definitions do
  @moduledoc "Tells the modules of a script that come out the same whenever they are compiled."

  @definitions [:defmodule, :defprotocol, :defimpl]
  @directives [:alias, :import, :require]
  @functions [:def, :defp, :defguard, :defguardp, :defdelegate]
  @macros [:defmacro, :defmacrop]
  @types [:type, :typep, :opaque, :spec, :callback, :macrocallback]
  @behaviours [:Agent, :Application, :DynamicSupervisor, :GenServer, :Supervisor, :Task]

  @spec definition?(Macro.t()) :: boolean()
  def definition?(form), do: match?({name, _, [_ | _]} when name in @definitions, form)

  @spec directive?(Macro.t()) :: boolean()
  def directive?(form), do: match?({name, _, [_ | _]} when name in @directives, form)

  @doc "Whether compiling the form, as part of a module, runs no code of the script's."
  @spec inert?(Macro.t()) :: boolean()
  def inert?({name, _, [_ | _] = arguments}) when name in @definitions do
    options = Enum.flat_map(arguments, &if(Keyword.keyword?(&1), do: &1, else: [name: &1]))
    Enum.all?(options, fn {key, it} -> if key == :do, do: inert?(it), else: constant?(it) end)
  end

  def inert?({:__block__, _, forms}), do: Enum.all?(forms, &inert?/1)

  def inert?({name, _, arguments}) when name in @functions,
    do: not Enum.any?(Macro.prewalker(arguments), &unquotes?/1)

  def inert?({name, _, [fields]}) when name in [:defstruct, :defexception], do: constant?(fields)
  def inert?({:@, _, [{name, _, [value]}]}), do: name in @types or constant?(value)
  def inert?({:use, _, [{:__aliases__, _, [name]} | rest]}), do: name in @behaviours and constant?(rest)
  def inert?({name, _, _}), do: name in @macros or name in @directives
  def inert?(other), do: constant?(other)

  defp unquotes?(form), do: match?({name, _, [_]} when name in [:unquote, :unquote_splicing], form)

  # Literals, other attributes, and what operators and sigils make of them.
  defp constant?({:@, _, [{_, _, context}]}), do: is_atom(context)
  defp constant?({name, _, _}) when name in [:__aliases__, :__MODULE__], do: true

  defp constant?({name, _, parts}) when is_atom(name) and is_list(parts) do
    is_syntax? = name in [:%{}, :%, :{}, :<<>>, :..//] or Macro.operator?(name, length(parts))
    (is_syntax? or String.starts_with?(to_string(name), "sigil_")) and constant?(parts)
  end

  defp constant?({_, _, _}), do: false
  defp constant?({left, right}), do: constant?([left, right])
  defp constant?(list) when is_list(list), do: Enum.all?(list, &constant?/1)
  defp constant?(_), do: true
end

defmodule Joist.Script do
  @moduledoc """
  Compiles ahead as many of a file's modules as keep their meaning that way. The rest of the file
  becomes `main/1`, and runs when the program does.
  """

  import Joist.Definitions

  @main :joist_script

  @doc "Gives the file's modules with their bytecode."
  @spec compile(Path.t()) :: [{module(), binary()}]
  def compile(file) do
    forms = file |> File.read!() |> Code.string_to_quoted!(file: file) |> forms()
    is_script? = Path.extname(file) == ".exs"
    {free, bound} = split(forms, is_script?, [])
    ahead = Enum.filter(free, &(definition?(&1) or directive?(&1)))
    rest = Enum.reject(free, &definition?/1) ++ bound
    # A directive may serve only one of the two parts.
    [ahead, rest] = for part <- [ahead, rest], do: Enum.map(part, &without_warning/1)
    modules = Code.compile_quoted(block(ahead), file)
    runs? = not Enum.all?(rest, &directive?/1) or (is_script? and with_main(modules) == [])
    if runs?, do: modules ++ main(block(rest), file), else: modules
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

  # Splits before the first form that later modules may depend on having run.
  defp split([], _, _), do: {[], []}

  defp split([form | others] = forms, is_script?, seen) do
    head = if definition?(form), do: form |> without_body() |> Macro.to_string()

    is_free? =
      if head,
        do: head not in seen and (not is_script? or inert?(form)),
        else: not Enum.any?(Macro.prewalker(form), &(definition?(&1) or adds_code?(&1)))

    if is_free? do
      {free, bound} = split(others, is_script?, [head | seen])
      {[form | free], bound}
    else
      {[], forms}
    end
  end

  defp without_body({name, place, arguments}), do: {name, place, Enum.drop(arguments, -1)}

  defp adds_code?({:__aliases__, _, [name | _]}), do: name in [:Code, :Mix, :Module, :Protocol]
  defp adds_code?(form), do: form == :code

  defp without_warning({name, place, [module | options]} = form) do
    if directive?(form) and Enum.all?(options, &Keyword.keyword?/1),
      do: {name, place, [module, Keyword.put(List.first(options, []), :warn, false)]},
      else: form
  end

  defp without_warning(form), do: form

  defp main(body, file) do
    # In a function these would mean something else than they do at the top of a file.
    is_for_top? = &(definition?(&1) or match?({name, _, _} when name in [:__MODULE__, :__ENV__], &1))

    function =
      if Enum.any?(Macro.prewalker(body), is_for_top?) do
        quote do
          def main(_), do: Code.compile_quoted(unquote(Macro.escape(body)), unquote(file))
          # So that the build carries what the rest names, and compiles what it calls.
          def named, do: unquote(Macro.escape(named(body)))
        end
      else
        quote(do: def(main(_), do: unquote(body)))
      end

    {:module, @main, bytecode, _} = Module.create(@main, function, file: file, line: 1)
    [{@main, bytecode}]
  end

  defp named(body) do
    parts = body |> Macro.prewalk(&without_pipe/1) |> Macro.prewalker()
    modules = for {:__aliases__, _, _} = alias <- parts, do: module(alias)

    funs =
      for {{:., _, [receiver, name]}, _, arguments} <- parts,
          module = module(receiver),
          Code.ensure_loaded?(module) and function_exported?(module, name, length(arguments)),
          do: Function.capture(module, name, length(arguments))

    Enum.uniq(modules ++ funs)
  end

  defp without_pipe({:|>, _, [left, {callee, place, arguments}]}) when is_list(arguments),
    do: {callee, place, [left | arguments]}

  defp without_pipe(form), do: form

  defp module({:__aliases__, _, [first | _] = parts}) when is_atom(first), do: Module.concat(parts)
  defp module(form), do: if(is_atom(form), do: form)

  defp forms({:__block__, _, forms}), do: forms
  defp forms(form), do: [form]

  defp block(forms), do: {:__block__, [], forms}
end

file = Path.expand(System.fetch_env!("JOIST_SOURCE"))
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
