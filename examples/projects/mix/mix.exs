defmodule Stock.MixProject do
  use Mix.Project

  def project, do: [app: :stock, version: "0.3.0", escript: [main_module: Stock.CLI]]

  def application, do: [extra_applications: [:logger], mod: {Stock, []}]
end
