var order = new Shop.Order();
order.PropertyChanged += (_, change) => Console.WriteLine($"{change.PropertyName} changed");

order.Price = 5;
order.Price = 5; // The same value raises nothing.
order.Quantity = 3;
order.IsSelected = true;
order.AddNote("Leave it at the door.");
