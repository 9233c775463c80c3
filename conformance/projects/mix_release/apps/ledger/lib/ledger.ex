defmodule Ledger do
  def start(_, _), do: raise("this application is in another release")
end
