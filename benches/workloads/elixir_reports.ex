# Parses lines of sales into structs, groups and prices them, and renders reports.

defprotocol ElixirReports.Billable do
  @spec cents(t) :: integer
  def cents(item)
end

defmodule ElixirReports.Purchase do
  defstruct [:customer, :product, :tags, count: 1, price: 0]

  defimpl ElixirReports.Billable do
    def cents(%{count: count, price: price}) when count >= 8, do: div(count * price * 9, 10)
    def cents(purchase), do: purchase.count * purchase.price
  end

  defimpl String.Chars do
    def to_string(purchase), do: "#{purchase.count} × #{purchase.product}"
  end
end

defmodule ElixirReports.Subscription do
  defstruct [:customer, :product, :tags, months: 1, price: 0]

  defimpl ElixirReports.Billable do
    def cents(subscription), do: subscription.months * subscription.price + 499
  end

  defimpl String.Chars do
    def to_string(subscription), do: "#{subscription.product} for #{subscription.months} months"
  end
end

defmodule ElixirReports.Refund do
  defstruct [:customer, :product, :tags, price: 0]

  defimpl ElixirReports.Billable do
    def cents(refund), do: -refund.price
  end

  defimpl String.Chars do
    def to_string(refund), do: "refund of #{String.upcase(refund.product)}"
  end
end

defmodule ElixirReports do
  alias ElixirReports.{Billable, Purchase, Refund, Subscription}

  @first_names ~w(ada björn chloé dmitri eve farid grace hiro)
  @last_names ~w(Andersen BROWN Çelik dupont Evans García)
  @products ~w(desk_lamp paper_towels coffee_beans cloud_storage garden_hose)
  @tags ~w(web store gift promo urgent)

  @spec main([String.t()]) :: :ok
  def main([count, seed]) do
    :rand.seed(:exsss, String.to_integer(seed))

    checksum =
      1..String.to_integer(count)
      |> Stream.map(fn _ -> Enum.map_join(1..400, "\n", fn _ -> line() end) end)
      |> Stream.map(&report/1)
      |> Enum.reduce(0, &:erlang.crc32(&2, &1))

    IO.puts(checksum)
  end

  defp line do
    kind = pick(~w(purchase purchase purchase subscription refund))

    "#{kind}; customer=#{pick(@first_names)} #{pick(@last_names)}; product=#{pick(@products)}; " <>
      "count=#{:rand.uniform(12)}; price=#{:rand.uniform(9000)}; tags=#{pick(@tags)},#{pick(@tags)}"
  end

  defp pick(choices), do: Enum.at(choices, :rand.uniform(length(choices)) - 1)

  defp report(text) do
    text
    |> String.split("\n", trim: true)
    |> Enum.map(&parse/1)
    |> Enum.reject(&(&1.price < 100))
    |> Enum.group_by(& &1.customer)
    |> Enum.map(fn {customer, items} -> summarize(customer, items) end)
    |> Enum.sort_by(&{-&1.total, &1.customer})
    |> Enum.with_index(1)
    |> Enum.map_join("\n", &render/1)
  end

  defp parse(line) do
    [kind | pairs] = line |> String.split(";") |> Enum.map(&String.trim/1)
    fields = Map.new(pairs, &(&1 |> String.split("=", parts: 2) |> List.to_tuple()))
    count = String.to_integer(fields["count"])

    common = [
      customer: fields["customer"] |> String.split() |> Enum.map_join(" ", &String.capitalize/1),
      product: String.replace(fields["product"], "_", " "),
      price: String.to_integer(fields["price"]),
      tags: fields |> Map.get("tags", "") |> String.split(",") |> MapSet.new()
    ]

    case kind do
      "purchase" -> struct(%Purchase{count: count}, common)
      "subscription" -> struct(%Subscription{months: count}, common)
      "refund" -> struct(Refund, common)
    end
  end

  defp summarize(customer, items) do
    by_product =
      Enum.reduce(items, %{}, fn item, totals ->
        cents = Billable.cents(item)
        Map.update(totals, item.product, cents, &(&1 + cents))
      end)

    %{
      customer: customer,
      total: by_product |> Map.values() |> Enum.sum(),
      largest: items |> Enum.sort_by(&Billable.cents/1, :desc) |> Enum.take(3),
      tags: items |> Enum.flat_map(& &1.tags) |> Enum.frequencies(),
      credits: for({product, cents} <- by_product, cents < 0, into: %{}, do: {product, -cents})
    }
  end

  defp render({summary, rank}) do
    tags = summary.tags |> Enum.sort() |> Enum.map_join(" ", fn {tag, n} -> "#{tag}:#{n}" end)

    Enum.join(
      [
        rank |> Integer.to_string() |> String.pad_leading(3),
        String.pad_trailing(summary.customer, 20, "."),
        summary.total,
        summary.largest |> Enum.join(", ") |> String.slice(0, 60),
        tags,
        inspect(summary.credits)
      ],
      " | "
    )
  end
end
