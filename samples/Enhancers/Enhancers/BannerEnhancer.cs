using Weft.Authoring;

/// <summary>Embeds the project's banner.txt. Reading it through the project makes the next build notice an edit.</summary>
public sealed class BannerEnhancer : Enhancer
{
    public override void Enhance(AssemblyDef assembly) =>
        assembly.AddResource("banner", assembly.Project.ReadAllBytes("banner.txt"));
}
