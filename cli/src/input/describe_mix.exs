# Run by Mix in a compiled project, after `elixir_starter.exs`. Writes what joist must know of the
# project, as a keyword list in external format, to `facts.term` beside itself.
defmodule Joist.Release do
  @moduledoc "Has Mix assemble a release into the folder `release` beside this script."

  @spec assemble(keyword(), [atom()], String.t() | nil) :: keyword()
  def assemble(project, applications, wanted) do
    all = for name <- applications, do: {name, :permanent}
    whole = [applications: all, version: project[:version] || "0.0.0"]
    usual = if app = project[:app], do: {app, []}, else: {:umbrella, whole}
    releases = if project[:releases] in [nil, []], do: [usual], else: project[:releases]
    Mix.ProjectStack.merge_config(releases: for({name, it} <- releases, do: {name, adapt(it)}))
    Mix.Task.run("release", List.wrap(wanted) ++ ["--path", Path.join(__DIR__, "release")])

    receive do
      {:assembled, release} ->
        [
          release: release.path,
          own_names: applications,
          cookie: for(cookie <- List.wrap(release.options[:cookie]), do: to_string(cookie)),
          warnings: Process.get(:joist_warnings, [])
        ]
    end
  end

  defp adapt(options) do
    fn ->
      options = if is_function(options), do: options.(), else: options
      {early, late} = Enum.split_while(options[:steps] || [:assemble], &(&1 != :assemble))

      for step <- late, is_function(step) do
        warn("the release's step #{inspect(step)} is not run, since it comes after :assemble")
      end

      steps = early ++ [&without_reboot/1, :assemble, &report/1]
      Keyword.merge(options, include_erts: false, quiet: true, steps: steps)
    end
  end

  defp without_reboot(release) do
    if release.options[:reboot_system_after_config] do
      warn("reboot_system_after_config has no effect, so providers cannot configure kernel")
    end

    update_in(release.options, &Keyword.put(&1, :reboot_system_after_config, false))
  end

  defp report(release) do
    send(self(), {:assembled, release})
    release
  end

  defp warn(text), do: Process.put(:joist_warnings, Process.get(:joist_warnings, []) ++ [text])
end

project = Mix.Project.config()
escript = project[:escript] || []
applications = if paths = Mix.Project.apps_paths(), do: Map.keys(paths), else: [project[:app]]
own = for name <- applications, do: Path.join([Mix.Project.build_path(), "lib", "#{name}", "ebin"])
name = to_string(escript[:name] || project[:app] || Path.basename(File.cwd!()))
chooses_main? = System.get_env("JOIST_CHOOSES_MAIN") == "true"
main = if chooses_main?, do: escript[:main_module]
wanted = with "" <- System.get_env("JOIST_RELEASE"), do: nil
has_releases? = project[:releases] not in [nil, []]

modules = for ebin <- own, file <- File.ls!(ebin), file =~ ~r/\.beam$/, do: Path.join(ebin, file)

exports_main? = fn file ->
  {:ok, {_, [exports: exports]}} = :beam_lib.chunks(to_charlist(file), [:exports])
  {:main, 1} in exports
end

has_callback? = fn application ->
  Application.load(application)
  Application.spec(application, :mod) not in [nil, []]
end

is_release? =
  cond do
    wanted != nil -> true
    main != nil or System.get_env("JOIST_HAS_MAIN") == "true" -> false
    has_releases? -> true
    not chooses_main? -> false
    true -> Enum.any?(applications, has_callback?) and not Enum.any?(modules, exports_main?)
  end

facts =
  if is_release? do
    [libraries: Joist.Starter.elixir_libraries(), name: if(has_releases?, do: [], else: [name])] ++
      Joist.Release.assemble(project, applications, wanted)
  else
    built = Path.wildcard(Path.join(Mix.Project.build_path(), "lib/*/ebin"))
    language = if project[:language] == :erlang, do: [], else: [:elixir]
    started = if Keyword.has_key?(escript, :app), do: List.wrap(escript[:app]), else: applications
    runtime = Path.join(Path.dirname(project[:config_path]), "runtime.exs")
    runtime = if language == [:elixir] and File.regular?(runtime), do: runtime

    {main, starter} =
      if language == [:elixir] and (main != nil or runtime != nil),
        do: Joist.Starter.compile(main, runtime),
        else: {main, nil}

    [
      name: name,
      main: List.wrap(main),
      starter: starter,
      evaluates: List.wrap(runtime),
      start: language ++ Enum.sort(started),
      own: own,
      consolidated: Enum.filter([Mix.Project.consolidation_path()], &File.dir?/1),
      libraries: (built -- own) ++ Joist.Starter.elixir_libraries(),
      config: Joist.Starter.compile_time_settings()
    ]
  end

File.write!(Path.join(__DIR__, "facts.term"), :erlang.term_to_binary(facts))
