using System.Reflection.Metadata;

namespace Judge;

/// <summary>The methods that <c>[ExcludeFromCodeCoverage]</c> keeps from coverlet.</summary>
internal sealed class CoverageExclusions
{
    private readonly Subject subject;
    private readonly HashSet<MethodDefinitionHandle> methods;

    public CoverageExclusions(Subject subject)
    {
        this.subject = subject;
        var metadata = subject.Metadata;
        methods = [.. metadata.MethodDefinitions.Where(method => IsMarked(method))];
        methods.UnionWith(metadata.PropertyDefinitions.Where(property => IsMarked(property))
            .Select(property => metadata.GetPropertyDefinition(property).GetAccessors())
            .SelectMany(accessors => new[] { accessors.Getter, accessors.Setter }));
    }

    /// <summary>A state machine's step goes with the method that starts it.</summary>
    public bool Contain(MethodDefinitionHandle method)
    {
        var kickoff = subject.Pdb!.GetMethodDebugInformation(method).GetStateMachineKickoffMethod();
        return methods.Contains(method) || (!kickoff.IsNil && methods.Contains(kickoff))
            || subject.TypesAround(method).Any(type => IsMarked(type));
    }

    private bool IsMarked(EntityHandle parent) => subject.HasAttribute(parent, "ExcludeFromCodeCoverage");
}
