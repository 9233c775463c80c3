# Run by Mix in a compiled project, after `elixir_starter.exs`. Writes what joist must know of the
# project, as a keyword list in external format, to `facts.term` beside itself.
project = Mix.Project.config()
escript = project[:escript] || []
applications = if paths = Mix.Project.apps_paths(), do: Map.keys(paths), else: [project[:app]]
own = for name <- applications, do: Path.join([Mix.Project.build_path(), "lib", "#{name}", "ebin"])
built = Path.wildcard(Path.join(Mix.Project.build_path(), "lib/*/ebin"))
language = if project[:language] == :erlang, do: [], else: [:elixir]
started = if Keyword.has_key?(escript, :app), do: List.wrap(escript[:app]), else: applications

main = if System.get_env("JOIST_CHOOSES_MAIN") == "true", do: escript[:main_module]
runtime = Path.join(Path.dirname(project[:config_path]), "runtime.exs")

{main, starter} =
  if language == [:elixir] and (main != nil or File.regular?(runtime)),
    do: Joist.Starter.compile(main, runtime),
    else: {main, nil}

facts = [
  name: to_string(escript[:name] || project[:app] || Path.basename(File.cwd!())),
  main: List.wrap(main),
  starter: starter,
  start: language ++ Enum.sort(started),
  own: own,
  consolidated: Enum.filter([Mix.Project.consolidation_path()], &File.dir?/1),
  libraries: (built -- own) ++ Joist.Starter.elixir_libraries(),
  config: Joist.Starter.compile_time_settings()
]

File.write!(Path.join(__DIR__, "facts.term"), :erlang.term_to_binary(facts))
