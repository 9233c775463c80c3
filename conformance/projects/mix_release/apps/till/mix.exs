defmodule Till.MixProject do
  use Mix.Project

  def project do
    [app: :till, version: "0.1.0", build_path: "../../_build"]
  end

  def application, do: [mod: {Till, []}]
end
