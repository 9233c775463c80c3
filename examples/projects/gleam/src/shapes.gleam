//// Adds up areas. Each argument is the side of one more square.
//// It uses no package, so it builds without a network.

pub type Shape {
  Square(side: Int)
  Rectangle(width: Int, height: Int)
}

pub fn main() -> Nil {
  let sum = total([Rectangle(width: 4, height: 5), ..squares(arguments())], 0)
  print("The total area is " <> to_string(sum) <> "\n")
  Nil
}

fn total(shapes: List(Shape), sum: Int) -> Int {
  case shapes {
    [] -> sum
    [Square(side), ..rest] -> total(rest, sum + side * side)
    [Rectangle(width, height), ..rest] -> total(rest, sum + width * height)
  }
}

fn squares(sides: List(Charlist)) -> List(Shape) {
  case sides {
    [] -> []
    [side, ..rest] -> [Square(to_int(side)), ..squares(rest)]
  }
}

type Charlist

@external(erlang, "init", "get_plain_arguments")
fn arguments() -> List(Charlist)

@external(erlang, "erlang", "list_to_integer")
fn to_int(text: Charlist) -> Int

type Ok

@external(erlang, "io", "put_chars")
fn print(text: String) -> Ok

@external(erlang, "erlang", "integer_to_binary")
fn to_string(number: Int) -> String
