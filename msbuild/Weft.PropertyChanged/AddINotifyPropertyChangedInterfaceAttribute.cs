namespace PropertyChanged;

/// <summary>Gives the class <see cref="System.ComponentModel.INotifyPropertyChanged"/> and its event.</summary>
/// <remarks>A class that has the interface already needs no attribute: its setters notify anyway.</remarks>
[AttributeUsage(AttributeTargets.Class, Inherited = false)]
public class AddINotifyPropertyChangedInterfaceAttribute : Attribute;
