namespace Weft;

/// <summary>Stands for the result of a method that has none, where advice takes the result's type as a type parameter.</summary>
public readonly record struct NoResult;
