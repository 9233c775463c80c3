import Config

if currency = System.get_env("STOCK_CURRENCY") do
  config :stock, currency: currency
end
