import Config

config :till, :limits, rate: String.to_integer(System.get_env("TILL_RATE", "2"))
config :till, version: Application.spec(:till, :vsn), greeting: System.get_env("TILL_GREETING")
