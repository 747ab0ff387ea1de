//! Looking at IL, and writing it.

mod inspecting;
mod patches;
mod round_trips;
mod typed_text;

use weft_e2e::{Assembly, Compile};

const SHOP: &str = r#"using System;
[assembly: CLSCompliant(false)]
namespace Shop
{
    static class Program
    {
        static void Main() => Console.WriteLine(new Cart().Total(2));
    }

    public class Cart
    {
        [Obsolete("use \"Sum\"", false)]
        public int Total(int count)
        {
            int price = 21;
            return count * price;
        }
    }
}
"#;

fn shop() -> Assembly {
    Compile::source("Shop.cs", SHOP).flag("-nowarn:618").build()
}
