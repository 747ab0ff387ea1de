var member = new Member<DayOfWeek>();

// The model's source has no such event. Other projects see what the enhancer added.
member.PropertyChanged += (_, change) => Console.WriteLine($"{change.PropertyName} changed");

member.Name = "first";
member.Name = "first";
member.Age = -1;
member.Age = 36;
member.Role = DayOfWeek.Friday;
