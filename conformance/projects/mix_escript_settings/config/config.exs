import Config
config :dial, built: 1, nested: [a: 1, b: 1]
config :no_such_application, key: 2
