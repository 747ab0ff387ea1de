using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>Sums the digests of all in a compilation that cannot change without a restart. So their order does not count.</summary>
internal sealed class Survey(Compilation compilation, IEnumerable<SourceFile> sources, Plan plan, CancellationToken cancellation)
{
    /// <summary>Weft finds these classes by their names.</summary>
    private static readonly string[] Callbacks = ["MethodTimeLogger", "PropertyChangedNotificationInterceptor"];

    /// <summary>What the name has of a method that a setter may call.</summary>
    private static readonly string[] SignsOfNotifying = ["Chang", "Notif", "Raise"];

    private readonly Dictionary<SyntaxTree, SourceFile> files = sources.ToDictionary(file => file.Tree);
    private readonly Marks marks = new(plan);
    private readonly List<Scope> scopes = [.. plan.Scopes];

    /// <summary>The plan's members that the source has, each with its type.</summary>
    private readonly HashSet<(string Type, string Key)> met = [];

    /// <summary>The types in which a new member may be enhanced.</summary>
    private readonly List<string> reached = [];

    private ulong sum;

    public ulong Digest()
    {
        if (plan.Everything == Treatment.None)
        {
            AddAssembly();
        }
        else
        {
            foreach (SourceFile file in files.Values)
            {
                AddAll(file.Read(file.Tree.GetRoot(cancellation)), plan.Everything);
            }
        }

        // This generator cannot see what others make, as of a Razor file. It can see what they make it from.
        bool hasUnseenCode = plan.Everything != Treatment.None || plan.Types.Any(type =>
            plan.MembersOf(type).Any(member => member.Value >= Treatment.Restore && !met.Contains((type, member.Key))));
        foreach (OtherFile file in plan.Others.Where(file => hasUnseenCode || plan.Inputs.Contains(file.Path)))
        {
            sum += file.Digest;
        }

        AddRazorFiles();
        return sum;
    }

    private void AddRazorFiles()
    {
        List<OtherFile> pages = plan.Others.FindAll(file => file.Razor is not null);
        if (pages.Count == 0)
        {
            return;
        }

        HashSet<string> named = [.. pages.SelectMany(file => file.Razor!.Names)];
        HashSet<string> enhancing = [.. RazorFile.TypesNamed(named, compilation).Where(marks.Enhances).Select(it => it.Name)];
        List<string> enhanced = [.. reached, .. plan.Types.Where(HasUnseenMember)];
        foreach (OtherFile file in pages)
        {
            RazorFile page = file.Razor!;
            sum += enhancing.Overlaps(page.Names) || enhanced.Exists(page.Makes) ? file.Digest : scopes.Count > 0 ? page.Declarations : 0;
        }
    }

    private bool HasUnseenMember(string type) => plan.MembersOf(type).Keys.Any(key => !met.Contains((type, key)));

    private void AddAll(Passage code, Treatment treatment) => sum += code.Tokens + (treatment == Treatment.Pin ? code.Layout : 0);

    private void AddAssembly()
    {
        foreach (AttributeData attribute in compilation.Assembly.GetAttributes().Concat(compilation.SourceModule.GetAttributes()))
        {
            if (marks.OfClass(attribute.AttributeClass) is not Reach.None and Reach reach)
            {
                sum += new Digest().Add(attribute.ToString()).Value;
                scopes.Add(new Scope(reach & ~Reach.Itself, Marks.Named(attribute, "Include") as string ?? ""));
            }
        }

        AddNamespace(compilation.Assembly.GlobalNamespace);
        foreach (SourceFile file in files.Values)
        {
            AddAttributesOfFunctions(file);
        }
    }

    private void AddNamespace(INamespaceSymbol space)
    {
        foreach (ISymbol member in space.GetMembers())
        {
            if (member is INamedTypeSymbol type)
            {
                AddType(type, Reach.None, plan.Words.Count > 0 ? [plan.Words] : []);
            }
            else
            {
                AddNamespace((INamespaceSymbol)member);
            }
        }
    }

    private void AddAttributesOfFunctions(SourceFile file)
    {
        SemanticModel? model = null;
        foreach (SyntaxNode list in file.AttributeLists(compilation.Language, cancellation))
        {
            if (list.AncestorsAndSelf().FirstOrDefault(it => it.IsFunction()) is not SyntaxNode function)
            {
                continue;
            }

            model ??= compilation.GetSemanticModel(file.Tree);
            IEnumerable<SyntaxNode> attributes = list.ChildNodes().Where(it => it.IsAttribute());
            if (attributes.Any(it => marks.OfClass(model.GetSymbolInfo(it, cancellation).Symbol?.ContainingType) != Reach.None))
            {
                ISymbol? symbol = model.GetDeclaredSymbol(function, cancellation) ?? model.GetSymbolInfo(function, cancellation).Symbol;
                Digest digest = new Digest().Add(file.Read(list).Tokens).Add(symbol?.ContainingSymbol?.ToDisplayString() ?? "");
                sum += digest.Add(symbol?.Name ?? "").Value;
            }
        }
    }

    /// <param name="type">A type of the source.</param>
    /// <param name="outer">What reaches it from the types around it.</param>
    /// <param name="words">The words that count in those.</param>
    private void AddType(INamedTypeSymbol type, Reach outer, Dictionary<string, Treatment>[] words)
    {
        cancellation.ThrowIfCancellationRequested();
        (string name, ulong before) = (Marks.NameOf(type), sum);
        bool hasAttributes = type.DeclaringSyntaxReferences.Any(
            it => files.TryGetValue(it.SyntaxTree, out SourceFile file) && file.AttributeLists(compilation.Language, cancellation).Count > 0);
        Reach own = outer | (hasAttributes ? marks.Of(type) : Reach.None) | marks.Inherited(type);
        own |= plan.DataTypes.Contains(name) ? Reach.Data : Reach.None;
        own |= Callbacks.Contains(type.Name) ? Reach.Members : Reach.None;
        if (plan.WordsIn(name) is { Count: > 0 } ownWords)
        {
            // A method may come to use a private field. A new one cannot be repaired, and only this tells the two apart.
            (words, own) = ([.. words, ownWords], own | Reach.Members);
        }

        if (own != Reach.None || Marks.IsAspect(type))
        {
            sum += new Digest().AddDeclaration(type).AddMixins(type).Value;
            reached.Add(name);
        }

        Dictionary<string, Treatment> planned = plan.MembersOf(name);
        if (hasAttributes || own != Reach.None || planned.Count + words.Length + scopes.Count > 0)
        {
            foreach (ISymbol member in type.GetMembers().Where(it => it is not INamedTypeSymbol))
            {
                Reach reach = (own & ~Reach.Itself) | (hasAttributes ? marks.Of(member) : Reach.None);
                AddMember(member, name, scopes.Aggregate(reach, (all, it) => it.Holds(name, member.MetadataName) ? all | it.Reach : all), words);
            }

            AddSourcesOfUnseenCode(type, name);
        }

        foreach (INamedTypeSymbol nested in type.GetTypeMembers())
        {
            AddType(nested, own & (Reach.Members | Reach.Functions | Reach.Awaits | Reach.Bodies), words);
        }

        if (sum != before)
        {
            AddTypeThatMatters(type);
        }
    }

    /// <summary>Filters and advice can read the attributes of the type, of its base classes and of the types around it.</summary>
    private void AddTypeThatMatters(INamedTypeSymbol type)
    {
        sum += Marks.Lineage(type).Aggregate(new Digest(), Declarations.AddDeclaration).Value;
        if (Marks.IsReplacedWhenEdited(type))
        {
            foreach (SyntaxNode part in Syntax.PartsOf(type, cancellation).Where(it => files.ContainsKey(it.SyntaxTree)))
            {
                AddAll(files[part.SyntaxTree].Read(part), Treatment.Pin);
            }
        }
    }

    /// <summary>Another generator has added an enhanced method to the type, from its declarations.</summary>
    private void AddSourcesOfUnseenCode(INamedTypeSymbol type, string name)
    {
        if (HasUnseenMember(name))
        {
            sum += type.GetMembers().Aggregate(0UL, (all, member) => all + new Digest().Add("unseen").AddDeclaration(member).Value);
        }
    }

    private void AddMember(ISymbol member, string type, Reach reach, Dictionary<string, Treatment>[] words)
    {
        if (member is not IMethodSymbol method)
        {
            bool counts = (reach & (Reach.Itself | Reach.Members | Reach.Data | Reach.Notifying)) != Reach.None;
            sum += counts ? new Digest().AddDeclaration(member).Value : 0;
            return;
        }

        string key = Plan.Key(method.MetadataName, method.Parameters.Count());
        if (plan.MembersOf(type).TryGetValue(key, out Treatment treatment))
        {
            met.Add((type, key));
        }

        if (reach == Reach.None && treatment == Treatment.None && words.Length == 0)
        {
            return;
        }

        List<Passage> code = [.. Syntax.CodeOf(method, cancellation)
            .Where(node => files.ContainsKey(node.SyntaxTree)).Select(node => files[node.SyntaxTree].Read(node))];
        Treatment byWords = code.Aggregate(Treatment.None, (most, it) => Plan.Max(most, Mentions(it, words)));
        bool needsBuild = reach.HasFlag(Reach.Bodies)
            || (reach.HasFlag(Reach.Awaits) && code.Exists(it => it.Words.Contains("await")))
            || (method.IsConstructor() && (reach.HasFlag(Reach.Data) || byWords != Treatment.None))
            || (!plan.IsKnown && reach.HasFlag(Reach.Members));
        treatment = Plan.Max(Plan.Max(treatment, byWords), plan.Allowed(needsBuild ? Treatment.Restore : Treatment.None));
        treatment = reach.HasFlag(Reach.Itself) && marks.HasRemovedAttribute(method) ? Treatment.Pin : treatment;
        if (treatment == Treatment.None && !IsWithin(method, reach))
        {
            return;
        }

        if ((treatment != Treatment.None && code.Exists(it => it.HasIdleMachine))
            || (byWords != Treatment.None && UsesFieldsInAnotherWay(method, code, words)))
        {
            treatment = Treatment.Pin;
        }

        Digest digest = new Digest().AddDeclaration(method).AddInheritedAttributes(method);
        foreach (Passage passage in code)
        {
            if (treatment >= Treatment.Restore)
            {
                digest.Add(passage.Tokens).Add(treatment == Treatment.Pin ? passage.Layout : 0);
                continue;
            }

            bool allCount = treatment == Treatment.RepairFunctions || reach.HasFlag(Reach.Functions);
            if (method.ReturnType.Name.Contains("Enumera") && passage.IsIterator)
            {
                digest.Add(byWords == Treatment.None ? 1 : passage.Cleanups);
            }

            if (allCount || byWords != Treatment.None)
            {
                passage.Functions(compilation, cancellation)
                    .FindAll(it => allCount || Mentions(it.Code, words) != Treatment.None).ForEach(it => digest.Add(it.Digest));
            }
        }

        sum += digest.Value;
    }

    /// <summary>Weft follows a <c>ref</c> local to where it is used, and lets an aspect read a field without advice.</summary>
    private static bool UsesFieldsInAnotherWay(IMethodSymbol method, List<Passage> code, Dictionary<string, Treatment>[] words) =>
        Marks.IsInAspect(method) || code.Exists(passage => passage.References.Exists(it => Mentions(it, words) != Treatment.None));

    private static Treatment Mentions(Passage code, Dictionary<string, Treatment>[] words)
    {
        Treatment most = Treatment.None;
        foreach (Dictionary<string, Treatment> some in words)
        {
            most = code.Words.Aggregate(most, (all, word) => some.TryGetValue(word, out Treatment found) ? Plan.Max(all, found) : all);
        }

        return most;
    }

    /// <summary>Whether the declaration of a method counts, which Weft has not enhanced.</summary>
    private static bool IsWithin(IMethodSymbol method, Reach reach) =>
        (reach & (Reach.Itself | Reach.Members)) != Reach.None
        || (method.AssociatedSymbol is not null && (reach & (Reach.Data | Reach.Notifying)) != Reach.None)
        || (reach.HasFlag(Reach.Notifying) && SignsOfNotifying.Any(method.Name.Contains))
        || (reach.HasFlag(Reach.Heirs) && (method.IsOverride || method.ExplicitInterfaceImplementations.Any()
            || method.ContainingType!.AllInterfaces.Any(it => it.GetMembers(method.Name).Any())));
}
