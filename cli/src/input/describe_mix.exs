# Run by Mix in a compiled project. Writes what joist must know of it, as a keyword list in
# external format, to the file that is its argument.
[answer] = System.argv()
project = Mix.Project.config()
escript = project[:escript] || []
applications = if paths = Mix.Project.apps_paths(), do: Map.keys(paths), else: [project[:app]]
own = for name <- applications, do: Path.join([Mix.Project.build_path(), "lib", "#{name}", "ebin"])
built = Path.wildcard(Path.join(Mix.Project.build_path(), "lib/*/ebin"))
elixir = Path.wildcard(Path.join(Path.dirname(Path.expand(:code.lib_dir(:elixir))), "*/ebin"))
language = if project[:language] == :erlang, do: [], else: [:elixir]
started = if Keyword.has_key?(escript, :app), do: List.wrap(escript[:app]), else: applications

config =
  if File.exists?(project[:config_path]),
    do: Config.Reader.read!(project[:config_path], env: Mix.env(), target: Mix.target()),
    else: []

facts = [
  name: to_string(escript[:name] || project[:app] || Path.basename(File.cwd!())),
  main: List.wrap(escript[:main_module]),
  start: language ++ Enum.sort(started),
  own: own,
  consolidated: Enum.filter([Mix.Project.consolidation_path()], &File.dir?/1),
  libraries: (built -- own) ++ elixir,
  config: config
]

File.write!(answer, :erlang.term_to_binary(facts))
