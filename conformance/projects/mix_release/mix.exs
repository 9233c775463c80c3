defmodule Shop.MixProject do
  use Mix.Project

  def project do
    [
      apps_path: "apps",
      version: "1.2.3",
      default_release: :shop,
      releases: [
        back_office: [applications: [ledger: :permanent]],
        shop: [
          applications: [till: :permanent, runtime_tools: :load],
          runtime_config_path: "config/shop.exs",
          config_providers: [{Till.Provider, {:system, "RELEASE_ROOT", "/etc/motto"}}]
        ]
      ]
    ]
  end
end
