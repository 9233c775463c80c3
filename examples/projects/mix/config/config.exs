import Config

config :stock, currency: "EUR"
config :logger, :default_formatter, format: "[$level] $message\n"
