import Config
config :till, limits: [burst: 5, rate: 1]
