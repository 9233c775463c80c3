defmodule Dial.MixProject do
  use Mix.Project
  def project, do: [app: :dial, version: "1.0.0", escript: [main_module: Dial, app: nil]]
end
