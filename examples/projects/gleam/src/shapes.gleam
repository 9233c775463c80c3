//// Adds up areas. It uses no package, so it builds without a network.

pub type Shape {
  Square(side: Int)
  Rectangle(width: Int, height: Int)
}

pub fn main() -> Nil {
  let sum = total([Square(3), Rectangle(width: 4, height: 5)], 0)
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

type Ok

@external(erlang, "io", "put_chars")
fn print(text: String) -> Ok

@external(erlang, "erlang", "integer_to_binary")
fn to_string(number: Int) -> String
